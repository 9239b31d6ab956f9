#include "analysis/explain/matcher.h"

#include "model/name_list.h"

#define IS_KNOWN (UINT64_C(1) << MAX_RULES)
#define IS_OWN (IS_KNOWN << 1)

static uint64_t rules_naming(struct matcher *matcher, const struct profile *profile, uint32_t frame)
{
	uint64_t *bits = vec_grow_to(&matcher->of_frame, frame);

	for (size_t i = 0; i < rule_count && !(*bits & IS_KNOWN); i++)
		if (name_list_has(rules[i].functions, profile_frame_text(profile, frame)))
			*bits |= UINT64_C(1) << i;
	return *bits |= IS_KNOWN;
}

static uint64_t find_rules(struct matcher *matcher, const struct profile *profile, uint32_t number,
			   struct anatomy anatomy)
{
	struct stack stack = profile_stack(profile, number);
	enum cpu_mode mode = stack_mode(profile, number);
	uint64_t named = 0, bits = IS_KNOWN;

	if (name_list_has("flamelog flamelog-helper", profile_frame_text(profile, stack.frames[0])))
		return bits | IS_OWN;
	for (size_t depth = anatomy.kernel_from; depth < stack.depth; depth++)
		named |= rules_naming(matcher, profile, stack.frames[depth]);
	for (size_t i = 0; i < rule_count; i++) {
		const struct rule *rule = &rules[i];

		if (rule->method == OF_SAMPLES && (!rule->mode || rule->mode == mode) &&
		    (!rule->functions || named >> i & 1) &&
		    (!rule->spin_kinds || rule->spin_kinds >> anatomy.spin & 1))
			bits |= UINT64_C(1) << i;
	}
	return bits;
}

struct match matcher_match(struct matcher *matcher, const struct profile *profile, uint32_t stack)
{
	struct anatomy anatomy = anatomy_of(&matcher->anatomist, profile, stack);
	uint64_t *bits = vec_grow_to(&matcher->of_stack, stack);

	*bits = *bits ?: find_rules(matcher, profile, stack, anatomy);
	return (struct match){ (uint32_t)*bits, anatomy, *bits & IS_OWN };
}

void matcher_free(struct matcher *matcher)
{
	anatomist_free(&matcher->anatomist);
	vec_free(&matcher->of_frame);
	vec_free(&matcher->of_stack);
}
