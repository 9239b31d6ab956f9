#include "analysis/explain/scan/matcher.h"

#include "model/names/name_list.h"

/* The caches hold a set of rules, and these two flags above it. */
#define IS_KNOWN (UINT64_C(1) << MAX_RULES)
#define IS_OWN (IS_KNOWN << 1)

/* Returns the rules whose list of kernel functions, or of user functions, has the frame. */
static uint64_t rules_naming(struct matcher *matcher, const struct profile *profile, uint32_t frame,
			     bool is_kernel)
{
	uint64_t *bits =
		vec_grow_to(is_kernel ? &matcher->of_kernel_frame : &matcher->of_user_frame, frame);

	for (size_t i = 0; i < rule_count && !(*bits & IS_KNOWN); i++)
		if (name_list_has(is_kernel ? rules[i]->kernel_functions : rules[i]->user_functions,
				  profile_frame_text(profile, frame)))
			*bits |= UINT64_C(1) << i;
	return *bits |= IS_KNOWN;
}

/* Returns the rules that name any of the stack's kernel frames, or any of its user frames. */
static uint64_t rules_naming_any(struct matcher *matcher, const struct profile *profile,
				 struct stack stack, struct stack_traits traits, bool is_kernel)
{
	size_t end = is_kernel ? stack.depth : traits.kernel_from;
	uint64_t named = 0;

	/* The code that an interrupt lands on has no part in the interrupt's work. */
	if (!is_kernel && !traits.user_code)
		return 0;
	for (size_t depth = is_kernel ? traits.kernel_from : 1; depth < end; depth++)
		named |= rules_naming(matcher, profile, stack.frames[depth], is_kernel);
	return named;
}

static uint64_t rules_of_wait(struct wait_leaf leaf)
{
	uint64_t bits = 0;

	for (size_t i = 0; i < rule_count && leaf.state != WAIT_IDLE; i++)
		bits |= (rules[i]->wait_reasons >> leaf.reason & 1) << i;
	return bits;
}

static uint64_t find_rules(struct matcher *matcher, const struct profile *profile, uint32_t number,
			   struct stack_traits traits)
{
	struct stack stack = profile_stack(profile, number);
	enum cpu_mode mode = stack_mode(profile, number);
	uint64_t bits = IS_KNOWN;

	if (name_list_has("flamelog flamelog-helper flamelog-blocks",
			  profile_frame_text(profile, stack.frames[0])))
		return bits | IS_OWN;
	if (traits.waits_at)
		return bits | rules_of_wait(wait_leaf_of_stack(profile, stack));

	uint64_t named_in_kernel = rules_naming_any(matcher, profile, stack, traits, true);
	uint64_t named_by_user = rules_naming_any(matcher, profile, stack, traits, false);

	for (size_t i = 0; i < rule_count; i++) {
		const struct rule *rule = rules[i];

		/* A collector's threads spin and yield while they wait for each other. */
		if (rule->is_exclusive && named_by_user >> i & 1)
			return bits | UINT64_C(1) << i;
		if (rule_picks_samples(rule) && (!rule->mode || rule->mode == mode) &&
		    (!rule->kernel_functions || named_in_kernel >> i & 1) &&
		    (!rule->spin_kinds || rule->spin_kinds >> traits.spin & 1) &&
		    (!rule->user_functions || named_by_user >> i & 1))
			bits |= UINT64_C(1) << i;
	}
	return bits;
}

struct match matcher_match(struct matcher *matcher, const struct profile *profile, uint32_t stack)
{
	struct stack_traits traits = stack_traits_of(&matcher->classifier, profile, stack);
	uint64_t *bits = vec_grow_to(&matcher->of_stack, stack);

	*bits = *bits ?: find_rules(matcher, profile, stack, traits);
	return (struct match){ *bits & (IS_KNOWN - 1), traits, *bits & IS_OWN };
}

void matcher_free(struct matcher *matcher)
{
	stack_classifier_free(&matcher->classifier);
	vec_free(&matcher->of_kernel_frame);
	vec_free(&matcher->of_user_frame);
	vec_free(&matcher->of_stack);
}
