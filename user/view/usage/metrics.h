/* Prints a recording's health in Prometheus's text format, for /metrics. */
#pragma once

#include "analysis/explain/explanation.h"
#include "analysis/usage/health.h"

void metrics_print(const struct health *health, const struct explanation *explanation, FILE *out);
