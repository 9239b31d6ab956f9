/* The variables OTEL_EXPORTER_OTLP_*, by which any OpenTelemetry exporter is set up. */
#pragma once

#include "ship/sender.h"

/* Applies them to the sender's request and headers. Logs why, if it returns false. */
bool otlp_settings_apply(struct sender *sender);
