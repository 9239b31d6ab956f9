#include "analysis/locks/spinning.h"

#include "analysis/locks/likely_locks.h"
#include "base/text.h"

struct group_key {
	uint32_t kind, lock_caller, caller_kind;
};

/* On x86 the PMU samples with an NMI, so it sees into code that has interrupts off. */
enum spin_kind spin_kind_in(const struct metadata *metadata, struct stack_traits traits)
{
	if (traits.spin != SPIN_INTERRUPTS_OFF || streq(metadata->unit, UNIT_OF_TIME))
		return traits.spin;
	return streq(json_string_value(json_object_get(metadata->facts, "arch")) ?: "", "aarch64")
		       ? traits.spin
		       : SPIN_NONE;
}

/* Only a futex or a user-space lock is wanted by a function outside the kernel. */
static enum frame_kind kind_of_caller(struct function_table *functions, struct stack stack,
				      struct stack_traits traits)
{
	if (traits.spin != SPIN_FUTEX && traits.spin != SPIN_USER)
		return FRAME_KERNEL;
	for (size_t depth = traits.kernel_from; traits.lock_caller && --depth;) {
		const struct function *function =
			function_at(functions, function_of(functions, stack, depth));

		if (function->name == traits.lock_caller && function->kind != FRAME_KERNEL)
			return function->kind;
	}
	return FRAME_USER;
}

static void add_to_spin_groups(void *context, const struct row_filter *filter, selected_rows *rows)
{
	struct spinning *spinning = context;
	struct stack_classifier *classifier = &spinning->classifier;

	if (rows->len && metadata_can_trace_locks(filter->metadata))
		spinning->has_traceable = true;
	else if (rows->len)
		spinning->has_untraceable = true;
	vec_each(selected, rows) {
		struct stack_traits traits =
			stack_traits_of(classifier, filter->profile, selected->row->stack);
		struct group_key key = { spin_kind_in(filter->metadata, traits),
					 traits.lock_caller };
		double weight = (double)selected->amount.weight;

		if (!key.kind)
			continue;
		key.caller_kind = kind_of_caller(
			&classifier->functions,
			profile_stack(filter->profile, selected->row->stack), traits);

		struct spin_group *group =
			vec_grow_to(&spinning->groups, profile_intern(&spinning->keys, key));

		amount_add(&group->amount, selected->amount);
		shares_add(&group->entries, stack_trait_name(classifier, traits.entry), weight);
		if (traits.user_code != traits.lock_caller)
			shares_add(&group->user_code,
				   stack_trait_name(classifier, traits.user_code), weight);
		attribution_add(&group->attribution, filter->profile, selected->row, weight);
	}
	vec_each(group, &spinning->groups)
		attribution_end_file(&group->attribution, filter);
}

void spinning_init(struct spinning *spinning)
{
	struct aggregation aggregation = { ANY_TIME, DIM_SPINNERS };

	*spinning = (struct spinning){ { add_to_spin_groups, spinning, aggregation,
					 .needs_owners = true } };
}

static int compare_groups(const void *a, const void *b, void *context)
{
	const struct spin_group *left = a, *right = b;

	return COMPARE(right->amount.weight, left->amount.weight)
		       ?: strcmp(left->lock_caller, right->lock_caller)
		       ?: COMPARE(left->caller_kind, right->caller_kind);
}

void spinning_finish(struct spinning *spinning)
{
	vec_each(group, &spinning->groups) {
		const struct group_key *key =
			dict_key(&spinning->keys, group - spinning->groups.at);

		group->kind = key->kind;
		group->lock_caller = stack_trait_name(&spinning->classifier, key->lock_caller);
		group->caller_kind = key->caller_kind;
		group->likely_lock = lock_likely_wanted_by(group->kind, group->lock_caller);
		amount_add(&spinning->by_kind[group->kind], group->amount);
		if (spin_kind_is_spinning(group->kind))
			amount_add(&spinning->spun, group->amount);
	}
	vec_sort(&spinning->groups, compare_groups, NULL);
}

void spinning_free(struct spinning *spinning)
{
	vec_each(group, &spinning->groups) {
		shares_free(&group->entries);
		shares_free(&group->user_code);
		attribution_free(&group->attribution);
	}
	vec_free(&spinning->groups);
	dict_free(&spinning->keys);
	stack_classifier_free(&spinning->classifier);
}
