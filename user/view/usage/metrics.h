/* A recording's health, in Prometheus's text format. */
#pragma once

#include "analysis/usage/health.h"

void metrics_print(const struct health *health, FILE *out);
