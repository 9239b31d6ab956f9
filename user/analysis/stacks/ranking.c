#include "analysis/stacks/ranking.h"

struct group_key {
	uint32_t comm, dso, symbol, kind, file, line;
	uint32_t is_wait, reason, state;
};

struct group {
	struct amount self, total;
	/* The last stack that was added, so that recursion counts once. */
	uint64_t last_counted;
};

struct last_group {
	uint32_t number; /* The group's number plus one. */
	uint32_t comm, leaf;
};

struct grouper {
	const struct totals *totals;
	struct function_table *functions;
	struct counter_sums *counters;
	bool uses[RANK_KEY_COUNT];
	struct dict keys;
	VEC(struct group) groups;
	VEC(struct last_group) last_of_function;
	uint32_t empty_string;
	uint64_t stacks_counted;
};

struct rank_keys rank_keys_for(enum time_kind time)
{
	return time == TIME_CPU
		       ? (struct rank_keys){ { RANK_BY_DSO, RANK_BY_SYMBOL }, 2 }
		       : (struct rank_keys){ { RANK_BY_REASON, RANK_BY_DSO, RANK_BY_SYMBOL }, 3 };
}

bool rank_keys_have(const struct rank_keys *keys, enum rank_key key)
{
	for (size_t i = 0; i < keys->len; i++)
		if (keys->at[i] == key)
			return true;
	return false;
}

static uint32_t find_group(struct grouper *grouper, uint32_t number, uint32_t comm,
			   struct place_key line, struct wait_leaf reason)
{
	struct function function = *function_at(grouper->functions, number);
	struct group_key key = {
		.comm = grouper->uses[RANK_BY_COMM] ? comm : grouper->empty_string,
		.dso = grouper->uses[RANK_BY_DSO] ? function.dso : grouper->empty_string,
		.symbol = grouper->uses[RANK_BY_SYMBOL] ? function.name : grouper->empty_string,
		.kind = grouper->uses[RANK_BY_SYMBOL] ? function.kind : 0,
		.file = line.file,
		.line = line.line,
		.is_wait = reason.is_wait,
		.reason = reason.reason,
		.state = reason.state,
	};

	return profile_intern(&grouper->keys, key);
}

static void add_place(struct grouper *grouper, uint32_t place)
{
	struct place_key line = *totals_place(grouper->totals, place);
	struct amount amount = grouper->totals->by_place.at[place];
	struct stack stack = totals_stack(grouper->totals, place);
	uint32_t comm =
		function_at(grouper->functions, function_of(grouper->functions, stack, 0))->name;
	size_t self = function_self_depth(grouper->functions, stack);
	struct wait_leaf reason = wait_leaf_of_stack(&grouper->totals->profile, stack);
	/* A wait's own leaf is its reason, and no function. */
	size_t end = MAX(stack.depth - reason.is_wait, self + 1);

	if (!reason.is_wait || !grouper->uses[RANK_BY_REASON])
		reason = (struct wait_leaf){};

	uint32_t leaf = reason.is_wait ? stack.frames[stack.depth - 1] + 1 : 0;

	grouper->stacks_counted++;
	for (size_t depth = grouper->uses[RANK_BY_LINE] ? self : MIN(self, 1); depth < end;
	     depth++) {
		uint32_t function = function_of(grouper->functions, stack, depth);
		struct last_group *last = vec_grow_to(&grouper->last_of_function, function);

		if (depth != self &&
		    function_at(grouper->functions, function)->kind == FRAME_INCOMPLETE)
			continue;
		if (!last->number || grouper->uses[RANK_BY_LINE] || last->leaf != leaf ||
		    (grouper->uses[RANK_BY_COMM] && last->comm != comm))
			*last = (struct last_group){
				1 + find_group(grouper, function, comm, line, reason), comm, leaf
			};

		struct group *group = vec_grow_to(&grouper->groups, last->number - 1);

		if (group->last_counted != grouper->stacks_counted)
			amount_add(&group->total, amount);
		group->last_counted = grouper->stacks_counted;
		if (depth != self)
			continue;
		amount_add(&group->self, amount);
		counter_sums_fold(grouper->counters, group - grouper->groups.at,
				  &grouper->totals->counters, place);
	}
}

static int compare_rows(const void *a, const void *b, void *by_total)
{
	const struct ranked *left = a, *right = b;
	int by_self_weight = COMPARE(right->self.weight, left->self.weight);
	int by_total_weight = COMPARE(right->total.weight, left->total.weight);

	return (*(bool *)by_total ? by_total_weight ?: by_self_weight : by_self_weight ?: by_total_weight) ?:
	       strcmp(left->comm, right->comm) ?: strcmp(left->symbol, right->symbol) ?:
	       strcmp(left->dso, right->dso) ?: strcmp(left->file, right->file) ?: COMPARE(left->line, right->line) ?:
	       COMPARE(left->reason.state, right->reason.state) ?: COMPARE(left->reason.reason, right->reason.reason);
}

void ranking_compute(const struct totals *totals, const struct rank_keys *keys, bool by_total,
		     struct ranking *ranking)
{
	struct function_table *functions = &ranking->functions;
	struct grouper grouper = { totals, functions, &ranking->counters };

	*ranking = (struct ranking){ .functions = { &totals->profile, .by_dso = true } };
	grouper.empty_string = dict_add_text(&functions->strings, "");
	for (size_t i = 0; i < keys->len; i++)
		grouper.uses[keys->at[i]] = true;

	for (uint32_t place = 0; place < totals->by_place.len; place++)
		add_place(&grouper, place);

	vec_each(group, &grouper.groups) {
		const struct group_key *key = dict_key(&grouper.keys, group - grouper.groups.at);

		if (!group->total.samples && !group->total.weight)
			continue;
		vec_push(&ranking->rows,
			 (struct ranked){
				 .comm = function_string(functions, key->comm),
				 .dso = function_string(functions, key->dso),
				 .symbol = function_string(functions, key->symbol),
				 .file = profile_string(&totals->profile, key->file),
				 .reason = { key->is_wait, key->reason, key->state },
				 .kind = key->kind,
				 .line = key->line,
				 .self = group->self,
				 .total = group->total,
				 .number = group - grouper.groups.at,
			 });
	}
	vec_sort(&ranking->rows, compare_rows, &by_total);
	dict_free(&grouper.keys);
	vec_free(&grouper.groups);
	vec_free(&grouper.last_of_function);
}

void ranking_free(struct ranking *ranking)
{
	function_table_free(&ranking->functions);
	counter_sums_free(&ranking->counters);
	vec_free(&ranking->rows);
}

size_t ranking_count_above(const struct ranking *ranking, const struct totals *totals,
			   bool by_total, double min_share)
{
	size_t count = 0;

	vec_each(row, &ranking->rows)
		count += share_of((by_total ? row->total : row->self).weight, totals->all.weight) >=
			 min_share;
	return count;
}

bool ranking_has_lines(const struct ranking *ranking)
{
	vec_each(row, &ranking->rows)
		if (row->line)
			return true;
	return false;
}
