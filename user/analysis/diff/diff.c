#include "analysis/diff/diff.h"

#include <math.h>

#include "analysis/core/suspects.h"
#include "model/profile_map.h"

#define FALSE_ALARM_CHANCE 0.01
/* With millions of samples even a steady workload's drift is significant, so ignore small ones. */
#define MIN_RELATIVE_CHANGE 0.02
#define JOINED_WEIGHT 1e15

struct both {
	struct amount of[SIDE_COUNT];
};

struct function_sums {
	struct both self, total;
	const char *dso;
	bool has_other_dsos;
	uint64_t last_counted;
};

static double log_term(double seen, double expected)
{
	return seen > 0 ? seen * log(seen / expected) : 0;
}

/*
 * This is a likelihood-ratio test. If nothing changed, the samples split between the sides in
 * proportion to their exposures. A side's exposure is the number of samples that it takes for one
 * unit of value.
 */
struct change change_between(const struct exposure sides[SIDE_COUNT],
			     const struct amount amounts[SIDE_COUNT], size_t trials)
{
	double exposures[SIDE_COUNT], evidence = 0;
	struct change change = {};

	for (int side = 0; side < SIDE_COUNT; side++) {
		struct amount amount = amounts[side];
		struct amount typical = amount.weight ? amount : sides[side].all;

		typical = typical.weight ? typical : amounts[!side];
		change.values[side] = (double)amount.weight / sides[side].divisor;
		change.samples[side] = amount.samples;
		exposures[side] = sides[side].divisor * share_of(typical.samples, typical.weight);
	}
	for (int side = 0; side < SIDE_COUNT; side++)
		evidence += log_term(
			(double)change.samples[side],
			(double)(change.samples[SIDE_BASE] + change.samples[SIDE_NEW]) *
				exposures[side] / (exposures[SIDE_BASE] + exposures[SIDE_NEW]));
	change.is_beyond_noise =
		evidence > log((double)trials / FALSE_ALARM_CHANCE) &&
		fabs(change_size(&change)) > MIN_RELATIVE_CHANGE * fmax(change.values[SIDE_BASE],
									change.values[SIDE_NEW]);
	return change;
}

static struct change compare(const struct diff *diff, struct both amounts, size_t trials)
{
	struct exposure sides[SIDE_COUNT];

	for (int side = 0; side < SIDE_COUNT; side++)
		sides[side] = (struct exposure){ diff->sides[side].divisor,
						 diff->sides[side].totals->all };
	return change_between(sides, amounts.of, trials);
}

/* The joined totals keep each side's amounts as a counter, so that a call tree carries both. */
static struct both amounts_in(const struct counter_sums *sums, uint32_t number)
{
	struct both amounts = {};

	for (size_t side = 0; side < MIN(sums->columns.len, SIDE_COUNT); side++) {
		const struct counter_column *column = &sums->columns.at[side];

		if (number < column->cells.len)
			amounts.of[side] = (struct amount){ column->cells.at[number].all.samples,
							    column->cells.at[number].all.top };
	}
	return amounts;
}

static void join_side(struct diff *diff, enum side side)
{
	const struct totals *totals = diff->sides[side].totals;
	struct totals *joined = &diff->joined;
	CLEANUP(profile_map_free) struct profile_map map = { &totals->profile, &joined->profile };
	struct counter_column *column = vec_grow_to(&joined->counters.columns, side);
	double scale = JOINED_WEIGHT / diff->sides[side].divisor /
		       (diff->all.values[SIDE_BASE] + diff->all.values[SIDE_NEW]);

	vec_each(amount, &totals->by_place) {
		struct place_key key = { profile_map_stack(
			&map, totals_place(totals, amount - totals->by_place.at)->stack) };
		uint32_t place = profile_intern(&joined->place_keys, key);
		struct amount scaled = { amount->samples,
					 (uint64_t)((double)amount->weight * scale) };
		struct fraction *own = &vec_grow_to(&column->cells, place)->all;

		amount_add(vec_grow_to(&joined->by_place, place), scaled);
		amount_add(&joined->all, scaled);
		own->top += amount->weight;
		own->samples += amount->samples;
	}
}

static void add_both(struct both *to, struct both more)
{
	for (int side = 0; side < SIDE_COUNT; side++)
		amount_add(&to->of[side], more.of[side]);
}

static uint32_t choose_suspect(struct diff *diff)
{
	struct suspects suspects = {};
	autovec u32_vec roles = {}; /* By frame, plus one. */

	for (uint32_t place = 0; place < diff->joined.by_place.len; place++) {
		struct stack stack = totals_stack(&diff->joined, place);
		struct both amounts = amounts_in(&diff->joined.counters, place);
		const struct function *root =
			function_at(&diff->functions,
				    function_of(&diff->functions, stack, MIN(stack.depth - 1, 1)));

		suspects_add_stack(
			&suspects,
			(double)amounts.of[SIDE_BASE].weight / diff->sides[SIDE_BASE].divisor,
			(double)amounts.of[SIDE_NEW].weight / diff->sides[SIDE_NEW].divisor,
			root->kind != FRAME_INCOMPLETE);
		for (size_t depth = 1, end = function_self_depth(&diff->functions, stack);
		     depth <= end; depth++) {
			uint32_t *role = vec_grow_to(&roles, stack.frames[depth]);

			*role = *role
					?: 1 + code_role_of(&diff->joined.profile,
							    stack.frames[depth]);
			suspects_add_frame(&suspects, function_of(&diff->functions, stack, depth),
					   *role - 1, depth);
		}
	}

	uint32_t chosen = suspects_choose(&suspects);

	vec_free(&suspects.functions);
	return chosen;
}

static void add_rows(struct diff *diff)
{
	const struct profile *profile = &diff->joined.profile;
	autovec VEC(struct function_sums) all_sums = {};

	for (uint32_t place = 0; place < diff->joined.by_place.len; place++) {
		struct stack stack = totals_stack(&diff->joined, place);
		struct both amounts = amounts_in(&diff->joined.counters, place);
		size_t self = function_self_depth(&diff->functions, stack);

		for (size_t depth = MIN(stack.depth - 1, 1); depth < stack.depth; depth++) {
			struct function_sums *sums =
				vec_grow_to(&all_sums, function_of(&diff->functions, stack, depth));
			uint32_t module = profile_frame(profile, stack.frames[depth])->module;
			const char *dso = basename(
				profile_string(profile, profile_module(profile, module)->path));

			sums->has_other_dsos |= sums->dso && strcmp(dso, sums->dso) != 0;
			/* Several files may have the function. The order of reading must not
			 * choose. */
			if (!sums->dso || strcmp(dso, sums->dso) < 0)
				sums->dso = dso;
			if (sums->last_counted != place + 1ULL)
				add_both(&sums->total, amounts);
			if (depth == self)
				add_both(&sums->self, amounts);
			sums->last_counted = place + 1ULL;
		}
	}

	uint32_t suspect = choose_suspect(diff);

	vec_each(sums, &all_sums) {
		const struct function *function = function_at(&diff->functions, sums - all_sums.at);

		if (function->kind != FRAME_INCOMPLETE)
			vec_push(&diff->rows,
				 (struct diff_row){
					 function_string(&diff->functions, function->name),
					 sums->dso, function->kind,
					 compare(diff, sums->self, all_sums.len),
					 compare(diff, sums->total, all_sums.len),
					 .has_other_dsos = sums->has_other_dsos });
		if (sums - all_sums.at == suspect && vec_last(&diff->rows).total.is_beyond_noise)
			diff->suspect = vec_last(&diff->rows);
	}
}

static int compare_rows(const void *a, const void *b, void *by_total)
{
	const struct diff_row *left = a, *right = b;
	int order = *(bool *)by_total ? COMPARE(fabs(change_size(&right->total)),
						fabs(change_size(&left->total)))
				      : 0;

	order = order ?: COMPARE(fabs(change_size(&right->self)), fabs(change_size(&left->self)));
	return order ?: strcmp(left->symbol, right->symbol);
}

void diff_compute(const struct diff_side sides[SIDE_COUNT], bool by_total, struct diff *diff)
{
	*diff = (struct diff){
		sides,
		.joined = { .has_counters = true, .coverage = NO_COVERAGE },
		.functions = { &diff->joined.profile, .joins_unnamed = true },
	};
	profile_init(&diff->joined.profile);
	diff->all = compare(
		diff,
		(struct both){ { sides[SIDE_BASE].totals->all, sides[SIDE_NEW].totals->all } }, 1);
	join_side(diff, SIDE_BASE);
	join_side(diff, SIDE_NEW);
	add_rows(diff);
	vec_sort(&diff->rows, compare_rows, &by_total);
}

void diff_free(struct diff *diff)
{
	totals_free(&diff->joined);
	function_table_free(&diff->functions);
	dict_free(&diff->group_names);
	call_tree_free(&diff->calls);
	vec_free(&diff->rows);
}

struct change diff_change_of(const struct diff *diff, const struct call_tree *tree,
			     const struct tree_row *row)
{
	return compare(diff, amounts_in(&tree->counters, row->number), tree->row_count);
}

void diff_follow_calls(struct diff *diff, struct tree_request request)
{
	request.joins_unnamed = true;
	call_tree_compute(&diff->joined, &request, &diff->calls);
	diff->rows.len = 0;
	diff->suspect = (struct diff_row){};
	call_tree_each(row, &diff->calls)
		vec_push(&diff->rows,
			 (struct diff_row){ row->name, row->dso, row->kind,
					    .total = diff_change_of(diff, &diff->calls, row),
					    .depth = row->depth });
}
