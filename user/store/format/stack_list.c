#include "store/format/stack_list.h"

#include <sys/auxv.h>
#include <xxhash.h>

/* How many stacks ahead to prefetch, so that a hash slot is in the cache when it is needed. */
#define LOOKAHEAD 16

/* The seed is random for each process, so that no program can pick names that collide. */
static uint64_t print_of_frame(const struct profile *profile, uint32_t number)
{
	const struct stack_frame *frame = profile_frame(profile, number);
	const struct module *module = profile_module(profile, frame->module);
	const uint32_t strings[] = { frame->text, module->path, module->build_id };
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): that is how the kernel gives it */
	uint64_t print = XXH3_64bits((const void *)getauxval(AT_RANDOM), 2 * sizeof(print));

	for (size_t i = 0; i < ARRAY_SIZE(strings); i++)
		print = XXH3_64bits_withSeed(profile_string(profile, strings[i]),
					     dict_key_size(&profile->strings, strings[i]), print);
	return print;
}

static uint64_t chain(uint64_t start, uint64_t frame)
{
	uint64_t print = (start ^ frame) * UINT64_C(0x9e3779b97f4a7c15);

	return print ^ print >> 32;
}

void stack_list_add(struct stack_list *list, const struct profile *profile, uint32_t shared,
		    uint32_t more)
{
	const uint32_t *own = list->frames.at + list->frames.len - more;

	while (list->frame_prints.len < dict_count(&profile->frames))
		vec_push(&list->frame_prints, print_of_frame(profile, list->frame_prints.len));

	uint64_t *prints = vec_grow_to(&list->start_prints, shared + more) - more;

	for (uint32_t i = 0; i < more; i++)
		prints[i + 1] = chain(prints[i], list->frame_prints.at[own[i]]);
	vec_push(&list->stacks, (struct listed_stack){ prints[more], shared, more });
}

void stack_list_free(struct stack_list *list)
{
	vec_free(&list->stacks);
	vec_free(&list->frames);
	vec_free(&list->frame_prints);
	vec_free(&list->start_prints);
}

bool stack_list_unpack(struct stack_list *list, struct profile *profile)
{
	autofree uint32_t *frames = must_calloc(list->start_prints.len, sizeof(*frames));
	const uint32_t *own = list->frames.at;
	size_t count = list->stacks.len;

	vec_each(stack, &list->stacks) {
		memcpy(frames + stack->shared, own, stack->more * sizeof(*own));
		own += stack->more;
		dict_add(&profile->stacks, frames, (stack->shared + stack->more) * sizeof(*frames));
	}
	stack_list_free(list);
	return dict_count(&profile->stacks) == count;
}

void stack_list_map(const struct stack_list *list, struct profile_map *map, struct idmap *known)
{
	autofree uint32_t *frames = must_calloc(list->start_prints.len, sizeof(*frames));
	const uint32_t *own = list->frames.at;
	/*
	 * Stacks from a minute's own file have no fingerprints. If there are none of those, a new
	 * fingerprint means a new stack, which can be appended without a lookup.
	 */
	bool knows_all = known->count == dict_count(&map->to->stacks);

	for (uint32_t frame = 0; frame < list->frame_prints.len; frame++)
		profile_map_frame(map, frame);
	vec_each(stack, &list->stacks) {
		if (&vec_last(&list->stacks) - stack >= LOOKAHEAD)
			idmap_prefetch(known, stack[LOOKAHEAD].fingerprint);
		for (uint32_t i = 0; i < stack->more; i++)
			frames[stack->shared + i] = map->frames.at[*own++] - 1;

		uintptr_t copy = (uintptr_t)idmap_get(known, stack->fingerprint);

		if (!copy) {
			copy = 1 + (knows_all ? dict_append : dict_add)(
					   &map->to->stacks, frames,
					   (stack->shared + stack->more) * sizeof(*frames));
			/* NOLINTNEXTLINE(performance-no-int-to-ptr): it is never followed */
			idmap_put(known, stack->fingerprint, (void *)copy);
		}
		vec_push(&map->stacks, copy);
	}
}
