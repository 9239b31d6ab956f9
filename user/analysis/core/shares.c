#include "analysis/core/shares.h"

void shares_add(struct shares *shares, const char *name, double weight)
{
	if (*name)
		*vec_grow_to(&shares->weights, dict_add_text(&shares->names, name)) += weight;
}

double shares_weight_of(const struct shares *shares, const char *name)
{
	uint32_t number = dict_find_text(&shares->names, name);

	return number == DICT_MISSING ? 0 : shares->weights.at[number];
}

void shares_free(struct shares *shares)
{
	dict_free(&shares->names);
	vec_free(&shares->weights);
}

int weighed_names_compare(const void *a, const void *b, void *context)
{
	const struct weighed_name *left = a, *right = b;

	return COMPARE(right->weight, left->weight) ?: strverscmp(left->name, right->name);
}

weighed_names shares_rank(const struct shares *shares, double least, size_t limit)
{
	weighed_names ranked = {};

	for (uint32_t i = 0; i < shares->weights.len; i++)
		if (shares->weights.at[i] > least)
			vec_push(&ranked, (struct weighed_name){ dict_key(&shares->names, i), i,
								 shares->weights.at[i] });
	vec_sort(&ranked, weighed_names_compare, NULL);
	ranked.len = MIN(ranked.len, limit);
	return ranked;
}

struct weighed_name shares_heaviest(const struct shares *shares)
{
	autovec weighed_names first = shares_rank(shares, 0, 1);

	return first.len ? *first.at : (struct weighed_name){ "" };
}
