/* Splits a weight by name, such as CPU time by function. A zeroed struct is empty. */
#pragma once

#include "base/dict.h"

struct shares {
	struct dict names;
	VEC(double) weights;
};

/* Adds to a name's weight. A negative weight subtracts a baseline. An empty name is ignored. */
void shares_add(struct shares *shares, const char *name, double weight);

/* Returns the name's weight, or 0 if it was never added. */
double shares_weight_of(const struct shares *shares, const char *name);
void shares_free(struct shares *shares);

struct weighed_name {
	const char *name;
	uint32_t number;
	double weight;
};

typedef VEC(struct weighed_name) weighed_names;

/* For vec_sort(). It puts the heaviest first, and orders ties by name. */
int weighed_names_compare(const void *a, const void *b, void *context);

/* Returns up to `limit` names above `least`, heaviest first. The caller frees the array. */
weighed_names shares_rank(const struct shares *shares, double least, size_t limit);

/* Returns the heaviest name, which is "" if none has a positive weight. */
struct weighed_name shares_heaviest(const struct shares *shares);
