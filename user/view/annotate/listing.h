/* Prints a function's instructions and their samples, as text or as JSON. */
#pragma once

#include "analysis/annotate/listing.h"

void listing_print_text(const struct hot_code *code, const struct listing *listing, FILE *out);
void listing_print_json(const struct hot_code *code, const struct listing *listing,
			const struct coverage *coverage, FILE *out);
