/* The archive's rows as CSV (RFC 4180), printed as they are read. */
#pragma once

#include "analysis/core/totals.h"

struct csv_printer {
	struct row_observer observer;
	const struct dict *counter_names;
	FILE *out;
};

/* Prints the header. */
void csv_start(struct csv_printer *printer, const struct dict *counter_names, FILE *out);
