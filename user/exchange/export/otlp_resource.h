/* Says whose a sample is, in the attributes of OpenTelemetry's semantic conventions. */
#pragma once

#include "analysis/core/row_filter.h"

/* Returns the Resource message of the task's process. `service` is from service_of_row(). */
struct buf otlp_resource(const struct row_filter *minute, const struct task *task,
			 const char *service);
