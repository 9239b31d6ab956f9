/* A weight, split by name. All zeroes is an empty one. */
#pragma once

#include "base/dict.h"

struct shares {
	struct dict names;
	VEC(double) weights;
};

/* A weight may be negative, to take a baseline off. An empty name is left out. */
void shares_add(struct shares *shares, const char *name, double weight);
double shares_weight_of(const struct shares *shares, const char *name);
void shares_free(struct shares *shares);

struct weighed_name {
	const char *name;
	uint32_t number;
	double weight;
};

typedef VEC(struct weighed_name) weighed_names;

/* The heaviest first. */
int weighed_names_compare(const void *a, const void *b, void *context);

/* The heaviest of those that weigh more than `least`. */
weighed_names shares_rank(const struct shares *shares, double least, size_t limit);

/* Its name is "" if none has any weight. */
struct weighed_name shares_heaviest(const struct shares *shares);
