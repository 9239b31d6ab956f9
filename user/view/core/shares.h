/* Shows the heaviest parts of a weight, as text or as JSON. Parts under 5% are left out. */
#pragma once

#include <jansson.h>

#include "analysis/core/attribution.h"

/* Prints a line like "LABEL a 80%, b 15%", or nothing if there are no parts. */
void shares_print_line(const char *label, const struct shares *shares, double whole, FILE *out);

/* Prints such a line for the processes, and one for each kind of owner. */
void attribution_print_lines(const struct attribution *attribution, double whole, FILE *out);

/* Prints the indented label that starts such a line. */
void print_label(const char *label, FILE *out);

/* Returns a new array of objects with "name" and "share". */
json_t *shares_json(const struct shares *shares, double whole);

/* Sets the object's "processes", "pods", "containers", "vms" and "units". */
void attribution_add_to_json(const struct attribution *attribution, double whole, json_t *object);
