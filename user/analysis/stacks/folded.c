#include "analysis/stacks/folded.h"

/* Stacks that differ only in their frames' files have the same folded text. */
static bool read_the_same(const struct profile *profile, uint32_t a, uint32_t b)
{
	struct stack left = profile_stack(profile, a), right = profile_stack(profile, b);

	for (size_t i = 0; i < left.depth && left.depth == right.depth; i++)
		if (profile_frame(profile, left.frames[i])->text !=
		    profile_frame(profile, right.frames[i])->text)
			return false;
	return left.depth == right.depth;
}

folded_vec folded_compute(const struct totals *totals)
{
	autovec u32_vec stacks = {};
	autovec u64_vec weights = {};
	folded_vec lines = {};

	for (uint32_t place = 0; place < totals->by_place.len; place++)
		*vec_grow_to(&weights, totals_place(totals, place)->stack) +=
			totals->by_place.at[place].weight;
	for (uint32_t stack = 0; stack < weights.len; stack++)
		if (weights.at[stack])
			vec_push(&stacks, stack);
	profile_sort_stacks(&totals->profile, &stacks);
	vec_each(stack, &stacks) {
		if (!lines.len || !read_the_same(&totals->profile, vec_last(&lines).stack, *stack))
			vec_push(&lines, (struct folded_line){ *stack });
		vec_last(&lines).weight += *vec_grow_to(&weights, *stack);
	}
	return lines;
}
