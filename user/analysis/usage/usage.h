/*
 * Computes how much CPU each host, CPU, process or cgroup used. The kernel's own accounting is used
 * wherever it answers the question, and the samples fill in the rest.
 */
#pragma once

#include "analysis/usage/usage_table.h"

/* Reads the selection into a table. Returns 0 or SOURCE_FAILED. Free the table either way. */
MUST_CHECK int usage_compute(const struct table_request *asked, struct usage_table *table);
void usage_free(struct usage_table *table);
