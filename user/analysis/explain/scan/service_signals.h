/* Measures each service's CPU time, and its mix of code, in each second of one minute file. */
#pragma once

#include "analysis/core/services.h"
#include "analysis/explain/scan/matcher.h"
#include "analysis/explain/scan/minute_values.h"

void service_signals_measure(struct matcher *matcher, const struct row_filter *filter,
			     const selected_rows *rows, double size_factor, struct tracks *tracks);
