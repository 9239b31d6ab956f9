#include "analysis/annotate/hot_code.h"

#define NOT_WANTED 1
#define FIRST_FUNCTION 2

struct candidate {
	uint32_t function, module;
};

static uint32_t wanted_function(struct hot_code *code, struct stack stack)
{
	bool matches = false;

	for (size_t depth = stack.depth; depth--;) {
		uint32_t function = function_of(&code->functions, stack, depth);

		matches |= function_is_called(&code->functions, function, code->wanted);
		if (function_at(&code->functions, function)->kind != FRAME_INLINED)
			return matches ? FIRST_FUNCTION + function : NOT_WANTED;
	}
	return NOT_WANTED;
}

static void add_hot_sites(void *context, const struct row_filter *filter, selected_rows *rows)
{
	struct hot_code *code = context;
	const struct profile *profile = filter->profile;

	code->functions.profile = profile;
	vec_each(selected, rows) {
		uint32_t *known = vec_grow_to(&code->function_of_stack, selected->row->stack);

		*known = *known
				 ?: wanted_function(code,
						    profile_stack(profile, selected->row->stack));
		if (*known == NOT_WANTED)
			continue;

		code->first_sampled =
			MIN(code->first_sampled, row_filter_slice(filter, selected->row).end);

		struct hot_key key = { *profile_site(profile, selected->row->site),
				       *known - FIRST_FUNCTION };

		amount_add(vec_grow_to(&code->amounts, profile_intern(&code->keys, key)),
			   selected->amount);
	}
}

void hot_code_init(struct hot_code *code, const char *wanted)
{
	struct aggregation aggregation = { ANY_TIME, DIM_SITE | DIM_LIFETIME,
					   .needs_all_detail = true };

	*code = (struct hot_code){ { add_hot_sites, code, aggregation },
				   wanted,
				   .functions.by_dso = true,
				   .first_sampled = INT64_MAX };
}

void hot_code_free(struct hot_code *code)
{
	function_table_free(&code->functions);
	vec_free(&code->function_of_stack);
	dict_free(&code->keys);
	vec_free(&code->amounts);
	vec_free(&code->addresses);
}

static struct candidate find_heaviest(const struct hot_code *code)
{
	CLEANUP(dict_free) struct dict candidates = {};
	autovec u64_vec weights = {};
	struct candidate heaviest = {};
	uint64_t most = 0;

	for (uint32_t i = 0; i < code->amounts.len; i++) {
		const struct hot_key *key = dict_key(&code->keys, i);
		struct candidate candidate = { key->function, key->site.module };
		uint64_t *weight = vec_grow_to(&weights, profile_intern(&candidates, candidate));

		*weight += code->amounts.at[i].weight;
		if (*weight >= most) {
			most = *weight;
			heaviest = candidate;
		}
	}
	return heaviest;
}

static int compare_addresses(const void *a, const void *b, void *context)
{
	return COMPARE(((const struct hot_address *)a)->address,
		       ((const struct hot_address *)b)->address);
}

bool hot_code_finish(struct hot_code *code, const struct totals *totals)
{
	const struct profile *profile = &totals->profile;
	struct candidate chosen = find_heaviest(code);

	if (!code->amounts.len)
		return false;
	code->symbol = function_string(&code->functions,
				       function_at(&code->functions, chosen.function)->name);
	code->kind = function_at(&code->functions, chosen.function)->kind;
	code->path = profile_string(profile, profile_module(profile, chosen.module)->path);
	code->build_id = profile_string(profile, profile_module(profile, chosen.module)->build_id);
	vec_each(amount, &code->amounts) {
		const struct hot_key *key = dict_key(&code->keys, amount - code->amounts.at);

		if (key->function != chosen.function || key->site.module != chosen.module) {
			code->other_samples += amount->samples;
			continue;
		}
		amount_add(&code->all, *amount);
		vec_push(&code->addresses,
			 (struct hot_address){ key->site.address, *amount,
					       profile_string(profile, key->site.file),
					       key->site.line });
	}
	vec_sort(&code->addresses, compare_addresses, NULL);
	return true;
}
