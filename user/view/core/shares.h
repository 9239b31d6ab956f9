/* The heaviest parts of a weight, as a line of text or as JSON. Parts under 5% are left out. */
#pragma once

#include <jansson.h>

#include "analysis/core/attribution.h"

/* "  LABEL  a 80%, b 15%", or nothing if there are no parts. */
void shares_print_line(const char *label, const struct shares *shares, double whole, FILE *out);
void attribution_print_lines(const struct attribution *attribution, double whole, FILE *out);

/* The start of such a line. */
void print_label(const char *label, FILE *out);

/* A list of {name, share}. */
json_t *shares_json(const struct shares *shares, double whole);

/* Sets "processes", "pods", "containers", "vms" and "units". */
void attribution_add_to_json(const struct attribution *attribution, double whole, json_t *object);
