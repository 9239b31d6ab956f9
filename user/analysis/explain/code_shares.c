#include "analysis/explain/code_shares.h"

#include "base/text.h"

#define HOT_SHARE 0.33

struct code_record {
	/* These are lists of names. A path is the kernel's functions, or else the user's. */
	uint32_t stack, end, path;
	uint32_t entry, user_code, lock_caller; /* These are names. */
	uint32_t spin;
};

void code_shares_free(struct code_shares *code)
{
	shares_free(&code->stacks);
	shares_free(&code->ends);
	shares_free(&code->entries);
	shares_free(&code->user_code);
	for (int kind = 0; kind < SPIN_KIND_COUNT; kind++)
		shares_free(&code->lock_callers[kind]);
	free(code->hot_function);
}

void code_table_leave_profile(struct code_table *table)
{
	vec_free(&table->text_of_frame);
	vec_free(&table->function_of_frame);
	vec_free(&table->record_of_stack);
}

void code_table_free(struct code_table *table)
{
	code_table_leave_profile(table);
	dict_free(&table->names);
	dict_free(&table->lists);
	dict_free(&table->records);
	vec_free(&table->scratch);
}

/* The name of a frame that is left out of a list. */
#define SKIPPED (DICT_MISSING - 1)

static void name_frame(struct code_table *table, const struct profile *profile, uint32_t frame)
{
	uint32_t *as_text = vec_grow_to(&table->text_of_frame, frame);

	if (*as_text)
		return;

	const char *text = profile_frame_text(profile, frame);
	size_t length;
	enum frame_kind kind = frame_name_kind(text, &length);
	bool is_function = kind != FRAME_INLINED && kind != FRAME_INCOMPLETE;

	*as_text = 1 + (ends_with(text, "_[i]") ? SKIPPED : dict_add_text(&table->names, text));
	*vec_grow_to(&table->function_of_frame, frame) =
		1 + (is_function ? dict_add(&table->names, text, length) : SKIPPED);
}

static void push_names(struct code_table *table, const u32_vec *of_frame, struct stack stack,
		       size_t from)
{
	for (size_t depth = from; depth < stack.depth; depth++)
		if (of_frame->at[stack.frames[depth]] - 1 != SKIPPED)
			vec_push(&table->scratch, of_frame->at[stack.frames[depth]] - 1);
}

static uint32_t add_list(struct code_table *table, size_t from)
{
	return dict_add(&table->lists, table->scratch.at + from,
			(table->scratch.len - from) * sizeof(uint32_t));
}

/* Every wait ends in much the same frames, so its end is the function that asked, and the reason.
 */
static void add_lists(struct code_table *table, const struct profile *profile, struct stack stack,
		      struct stack_traits traits, struct code_record *record)
{
	u32_vec *names = &table->scratch;

	for (size_t depth = 1; depth < stack.depth; depth++)
		name_frame(table, profile, stack.frames[depth]);
	names->len = 0;
	vec_push(names, dict_add_text(&table->names, profile_frame_text(profile, stack.frames[0])));
	push_names(table, &table->text_of_frame, stack, 1);
	record->stack = record->end = add_list(table, 0);
	if (traits.waits_at) {
		uint32_t reason = vec_last(names);

		stack.depth = MIN(traits.waits_at + 1, stack.depth - 1);
		names->len = 1;
		push_names(table, &table->text_of_frame, stack, 1);
		vec_push(names, reason);
		record->end = add_list(table, 0);
	}
	if (names->len > FRAMES_OF_AN_END) {
		size_t cut = names->len - FRAMES_OF_AN_END - 1;

		names->at[cut] = dict_add_text(&table->names, "");
		record->end = add_list(table, cut);
	}
	names->len = 0;
	push_names(table, &table->function_of_frame, stack,
		   traits.kernel_from < stack.depth ? traits.kernel_from : 1);
	record->path = add_list(table, 0);
}

uint32_t code_table_add(struct code_table *table, struct stack_classifier *classifier,
			const struct profile *profile, uint32_t stack)
{
	uint32_t *known = vec_grow_to(&table->record_of_stack, stack);

	if (*known)
		return *known - 1;

	struct stack_traits traits = stack_traits_of(classifier, profile, stack);
	struct code_record record = { .spin = traits.spin };

	add_lists(table, profile, profile_stack(profile, stack), traits, &record);
	record.entry = dict_add_text(&table->names, stack_trait_name(classifier, traits.entry));
	record.user_code =
		dict_add_text(&table->names, stack_trait_name(classifier, traits.user_code));
	if (traits.spin)
		record.lock_caller = dict_add_text(
			&table->names, traits.lock_caller
					       ? stack_trait_name(classifier, traits.lock_caller)
					       : "[unknown]");
	*known = 1 + profile_intern(&table->records, record);
	return *known - 1;
}

static struct stack list_of(const struct code_table *table, uint32_t number)
{
	return (struct stack){ dict_key(&table->lists, number),
			       dict_key_size(&table->lists, number) / sizeof(uint32_t) };
}

/* Returns the weight that the heaviest STACKS_KEPT all have, or 0 if fewer have any. */
static double least_kept(const code_weights *weights)
{
	double heaviest[STACKS_KEPT] = {};

	vec_each(weight, weights) {
		double moving = *weight;

		for (int i = 0; i < STACKS_KEPT && moving > heaviest[STACKS_KEPT - 1]; i++)
			if (moving > heaviest[i])
				SWAP(moving, heaviest[i]);
	}
	return heaviest[STACKS_KEPT - 1];
}

static void fold_heaviest(const struct code_table *table, const code_weights *of_list,
			  struct shares *kept)
{
	CLEANUP(shares_free) struct shares folded = {};
	double least = least_kept(of_list);

	vec_each(weight, of_list) {
		if (*weight <= 0 || *weight < least)
			continue;

		struct stack list = list_of(table, weight - of_list->at);
		autobuf struct buf text = {};

		buf_add_text(&text, "");
		for (size_t depth = 0; depth < list.depth; depth++) {
			buf_add_text(&text, depth ? ";" : "");
			buf_add_text(&text, dict_key(&table->names, list.frames[depth]));
		}
		shares_add(&folded, text.at, *weight);
	}

	autovec weighed_names ranked = shares_rank(&folded, 0, STACKS_KEPT);

	vec_each(each, &ranked)
		shares_add(kept, each->name, each->weight);
}

/* Follows the heaviest callee from the root, for as long as it has HOT_SHARE of the total. */
static char *find_hot_function(const struct code_table *table, const code_weights *of_path,
			       double total)
{
	autovec u32_vec paths = {};
	const char *function = "";

	vec_each(weight, of_path)
		if (*weight != 0)
			vec_push(&paths, weight - of_path->at);
	for (size_t depth = 0;; depth++) {
		CLEANUP(shares_free) struct shares callees = {};
		size_t kept = 0;

		vec_each(path, &paths)
			if (depth < list_of(table, *path).depth)
				shares_add(&callees,
					   dict_key(&table->names,
						    list_of(table, *path).frames[depth]),
					   of_path->at[*path]);

		struct weighed_name heaviest = shares_heaviest(&callees);

		if (!*heaviest.name || heaviest.weight < HOT_SHARE * total)
			return must_strdup(function);

		uint32_t name = dict_find_text(&table->names, heaviest.name);

		function = dict_key(&table->names, name);
		vec_each(path, &paths)
			if (depth < list_of(table, *path).depth &&
			    list_of(table, *path).frames[depth] == name)
				paths.at[kept++] = *path;
		paths.len = kept;
	}
}

void code_shares_compute(const struct code_table *table, const code_weights *weights, double total,
			 struct code_shares *code)
{
	autovec code_weights of_stack = {}, of_end = {}, of_path = {};

	vec_each(weight, weights) {
		const struct code_record *record = dict_key(&table->records, weight - weights->at);

		if (*weight == 0)
			continue;
		*vec_grow_to(&of_stack, record->stack) += *weight;
		*vec_grow_to(&of_end, record->end) += *weight;
		*vec_grow_to(&of_path, record->path) += *weight;
		shares_add(&code->entries, dict_key(&table->names, record->entry), *weight);
		shares_add(&code->user_code, dict_key(&table->names, record->user_code), *weight);
		if (record->spin)
			shares_add(&code->lock_callers[record->spin],
				   dict_key(&table->names, record->lock_caller), *weight);
	}
	fold_heaviest(table, &of_stack, &code->stacks);
	fold_heaviest(table, &of_end, &code->ends);
	code->hot_function = find_hot_function(table, &of_path, total);
}
