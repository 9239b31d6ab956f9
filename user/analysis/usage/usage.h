/*
 * How much CPU each host, CPU, process or cgroup used. The kernel's own account
 * is taken wherever it answers the question, and the samples fill in the rest.
 */
#pragma once

#include "analysis/usage/usage_table.h"

MUST_CHECK int usage_compute(const struct table_request *request, struct usage_table *table);
void usage_free(struct usage_table *table);
