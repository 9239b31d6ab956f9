#include "analysis/explain/code/code_shares.h"

#include "base/text.h"

#define HOT_SHARE 0.33
#define FORK_CALLS "clone() clone3() fork() vfork()"

struct code_record {
	/* These are lists of names. A path is the kernel's functions, or else the user's. */
	uint32_t stack, end, path, functions;
	uint32_t entry, user_code, lock_caller, thread, user_leaf; /* These are names. */
	uint16_t spin, is_whole;
	uint64_t rules;
};

void code_shares_free(struct code_shares *code)
{
	shares_free(&code->stacks);
	shares_free(&code->ends);
	shares_free(&code->entries);
	shares_free(&code->user_code);
	shares_free(&code->threads);
	shares_free(&code->user_leaves);
	name_vec_free(&code->suspect.path);
	name_vec_free(&code->own_part.path);
	name_vec_free(&code->forker.path);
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
	vec_free(&table->role_of_name);
	vec_free(&table->scratch);
}

/* The name of a frame that is left out of a list. */
#define SKIPPED (DICT_MISSING - 1)

static void name_frame(struct code_table *table, struct function_table *functions, uint32_t frame)
{
	const struct profile *profile = functions->profile;
	uint32_t *as_text = vec_grow_to(&table->text_of_frame, frame);

	if (*as_text)
		return;

	const char *text = profile_frame_text(profile, frame);
	const struct function *function =
		function_at(functions, function_of_frame(functions, frame, false));
	uint32_t name = SKIPPED;

	*as_text = 1 + (ends_with(text, "_[i]") ? SKIPPED : dict_add_text(&table->names, text));
	if (function->kind != FRAME_INLINED && function->kind != FRAME_INCOMPLETE) {
		name = dict_add_text(&table->names, function_string(functions, function->name));
		*vec_grow_to(&table->role_of_name, name) = code_role_of(profile, frame);
	}
	*vec_grow_to(&table->function_of_frame, frame) = 1 + name;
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
	names->len = 0;
	push_names(table, &table->function_of_frame, stack, 1);
	record->functions = add_list(table, 0);
}

static uint32_t function_at_depth(const struct code_table *table, struct stack stack, size_t depth)
{
	return table->function_of_frame.at[stack.frames[depth]] - 1;
}

static enum code_role role_at(const struct code_table *table, struct stack stack, size_t depth)
{
	uint32_t name = function_at_depth(table, stack, depth);

	return name == SKIPPED ? CODE_NAMELESS : table->role_of_name.at[name];
}

/* An address gives way to the nearest caller that has a name. */
static uint32_t name_user_code(struct code_table *table, struct stack_classifier *classifier,
			       struct stack stack, struct stack_traits traits)
{
	const char *name = stack_trait_name(classifier, traits.user_code);
	struct function_table *functions = &classifier->functions;

	stack.depth = traits.waits_at ?: traits.kernel_from;
	for (; function_name_offset(name) && stack.depth > 1; stack.depth--) {
		if (traits.waits_at)
			stack.depth = waiting_function_depth(functions->profile, stack,
							     &functions->wait_roles) +
				      1;
		if (role_at(table, stack, stack.depth - 1) >= CODE_LIBRARY)
			return function_at_depth(table, stack, stack.depth - 1);
	}
	return dict_add_text(&table->names, name);
}

/* "GC Thread#3" and "GC Thread#4" do the same work. */
static uint32_t name_thread(struct code_table *table, const char *name)
{
	size_t length = strlen(name);

	while (length > 1 && strchr("0123456789#-_/: ", name[length - 1]))
		length--;
	return dict_add(&table->names, name, length);
}

uint32_t code_table_add(struct code_table *table, struct matcher *matcher,
			const struct profile *profile, uint32_t stack)
{
	uint32_t *known = vec_grow_to(&table->record_of_stack, stack);

	if (*known)
		return *known - 1;

	struct stack_classifier *classifier = &matcher->classifier;
	struct match match = matcher_match(matcher, profile, stack);
	struct stack_traits traits = match.traits;
	struct stack frames = profile_stack(profile, stack);
	const char *leaf = stack_trait_name(classifier, traits.leaf);
	bool has_user_leaf =
		!traits.waits_at && *leaf != '[' && stack_mode(profile, stack) == MODE_USER;
	struct code_record record = {
		.thread = name_thread(table, profile_frame_text(profile, frames.frames[0])),
		.user_leaf = dict_add_text(&table->names, has_user_leaf ? leaf : ""),
		.spin = traits.spin,
		.is_whole = frames.depth < 2 ||
			    !starts_with(profile_frame_text(profile, frames.frames[1]),
					 INCOMPLETE_PREFIX),
		.rules = match.rules,
	};

	for (size_t depth = 1; depth < frames.depth; depth++)
		name_frame(table, &classifier->functions, frames.frames[depth]);
	add_lists(table, profile, frames, traits, &record);
	record.entry = dict_add_text(&table->names, stack_trait_name(classifier, traits.entry));
	record.user_code = name_user_code(table, classifier, frames, traits);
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

		if (!name_list_has(ROOT_FUNCTIONS " " SYSTEM_CALL_FUNCTIONS, heaviest.name))
			function = dict_key(&table->names, name);
		vec_each(path, &paths)
			if (depth < list_of(table, *path).depth &&
			    list_of(table, *path).frames[depth] == name)
				paths.at[kept++] = *path;
		paths.len = kept;
	}
}

/* With `entries`, only the stacks that enter the kernel in one of those ways count. */
static struct suspects list_suspects(const struct code_table *table, code_weights *before,
				     code_weights *after, const char *entries)
{
	struct suspects suspects = {};

	for (uint32_t i = 0; i < MAX(before->len, after->len); i++) {
		const struct code_record *record = dict_key(&table->records, i);
		struct stack functions = list_of(table, record->functions);

		if ((*vec_grow_to(before, i) == 0 && *vec_grow_to(after, i) == 0) ||
		    (entries && !name_list_has(entries, dict_key(&table->names, record->entry))))
			continue;
		suspects_add_stack(&suspects, before->at[i], *vec_grow_to(after, i),
				   record->is_whole);
		for (size_t depth = 0; depth < functions.depth; depth++)
			suspects_add_frame(&suspects, functions.frames[depth],
					   table->role_of_name.at[functions.frames[depth]], depth);
	}
	return suspects;
}

static struct named_code name_code(const struct code_table *table, const struct suspects *suspects,
				   uint32_t chosen)
{
	if (chosen >= suspects->functions.len)
		return (struct named_code){};

	autovec u32_vec callers = suspects_callers_of(suspects, chosen);
	const struct suspect *suspect = &suspects->functions.at[chosen];
	struct named_code code = { .role = suspect->role, suspect->before, suspect->after };

	vec_each(name, &callers)
		vec_push(&code.path, must_strdup(dict_key(&table->names, *name)));
	vec_push(&code.path, must_strdup(dict_key(&table->names, chosen)));
	code.name = vec_last(&code.path);
	return code;
}

static void find_suspects(const struct code_table *table, code_weights *before, code_weights *after,
			  struct code_shares *code)
{
	struct suspects all = list_suspects(table, before, after, NULL),
			forking = list_suspects(table, before, after, FORK_CALLS);
	uint32_t chosen = suspects_choose(&all);

	code->suspect = name_code(table, &all, chosen);
	code->own_part = name_code(table, &all, suspects_choose_own_part(&all, chosen));
	code->forker = name_code(table, &forking, suspects_choose(&forking));
	code->before = all.all.before;
	code->after = all.all.after;
	code->growth = suspects_growth(&all);
	code->shift = suspects_shift(&all, false);
	code->lost_share = suspects_shift(&all, true);
	vec_free(&all.functions);
	vec_free(&forking.functions);
}

void code_shares_compute(const struct code_table *table, code_weights *before, code_weights *after,
			 struct code_shares *code)
{
	autovec code_weights of_stack = {}, of_end = {}, of_path = {};

	find_suspects(table, before, after, code);
	for (uint32_t i = 0; i < MAX(before->len, after->len); i++) {
		const struct code_record *record = dict_key(&table->records, i);
		double weight = *vec_grow_to(after, i) - *vec_grow_to(before, i);

		if (weight == 0)
			continue;
		*vec_grow_to(&of_stack, record->stack) += weight;
		*vec_grow_to(&of_end, record->end) += weight;
		*vec_grow_to(&of_path, record->path) += weight;
		shares_add(&code->entries, dict_key(&table->names, record->entry), weight);
		shares_add(&code->user_code, dict_key(&table->names, record->user_code), weight);
		shares_add(&code->threads, dict_key(&table->names, record->thread), weight);
		shares_add(&code->user_leaves, dict_key(&table->names, record->user_leaf), weight);
		for (uint64_t bits = record->rules; bits; bits &= bits - 1)
			code->of_rule[__builtin_ctzll(bits)] += weight;
		if (record->spin)
			shares_add(&code->lock_callers[record->spin],
				   dict_key(&table->names, record->lock_caller), weight);
	}
	fold_heaviest(table, &of_stack, &code->stacks);
	fold_heaviest(table, &of_end, &code->ends);
	code->hot_function = find_hot_function(table, &of_path, code->after - code->before);
}
