#include "record/sources/waits/places.h"

#include <xxhash.h>

#include "model/profile_map.h"

void wait_places_init(struct wait_places *places, const struct objects *objects,
		      const struct kernel_names *kernel)
{
	*places = (struct wait_places){ .batch = objects->all.batch,
					.namer = { objects, kernel, &places->profile } };
	profile_init(&places->profile);
}

struct place *wait_places_find(struct wait_places *places, const struct visit *visit)
{
	if (visit->place.state == THREAD_RUNNING)
		return NULL;

	uint64_t id = XXH3_64bits(&visit->place, sizeof(visit->place));
	struct place *place = idmap_get(&places->all, id);

	if (!place) {
		place = must_calloc(1, sizeof(*place));
		place->key = visit->place;
		place->verdict.reason = reason_of_state(&visit->place);
		idmap_put(&places->all, id, place);
	}
	if (!place->is_fresh && visit->place.stack)
		vec_push(&places->unnamed,
			 (struct unnamed_place){ place, visit->pid, (int64_t)visit->time });
	place->is_fresh = true;
	place->used_in = places->batch;
	return place;
}

struct sample_key unnamed_place_sample(const struct unnamed_place *unnamed, uint64_t slice)
{
	const struct wait_place *key = &unnamed->place->key;

	return (struct sample_key){ .slice = slice,
				    .stack = key->stack,
				    .leaf = key->leaf,
				    .program = key->program,
				    .pid = unnamed->pid,
				    .root = key->root,
				    .event = NO_EVENT };
}

/* The bytes before a return address may only look like a call, so it must lead to a function. */
static void add_callee(struct wait_places *places, uint64_t address, u32_vec *frames)
{
	struct symbol callee = kernel_names_function(places->namer.kernel, address);
	struct profile *profile = &places->profile;

	if (callee.name && callee.start == address)
		vec_push(frames, profile_add_frame(profile, callee.name, FRAME_KERNEL,
						   profile_add_module(profile, "[kernel]", "")));
}

void wait_places_name(struct wait_places *places, struct place *place,
		      const struct sample_key *sample, const struct stack_namer *segment)
{
	struct profile *profile = &places->profile;
	autovec u32_vec frames = {};
	struct named_stack named;

	places->namer.metadata = segment->metadata;
	places->namer.batch = segment->batch;
	if (!stack_namer_name(&places->namer, sample, &named)) {
		place->is_fresh = false;
		return;
	}

	struct stack stack = profile_stack(profile, named.stack);

	vec_reserve(&frames, stack.depth);
	memcpy(frames.at, stack.frames, stack.depth * sizeof(*frames.at));
	frames.len = stack.depth;
	add_callee(places, place->key.callee, &frames);
	place->is_named = true;
	place->verdict = reason_find(&places->finder, profile,
				     (struct stack){ frames.at, frames.len }, &place->key);
	place->stack =
		dict_add(&profile->stacks, frames.at + 1, (frames.len - 1) * sizeof(*frames.at));
	place->program = stack_namer_program(&places->namer, sample);
}

static bool drop_if_unused(void *value, void *batch)
{
	bool is_unused = ((struct place *)value)->used_in < *(uint64_t *)batch;

	if (is_unused)
		free(value);
	return is_unused;
}

static void forget_names(struct wait_places *places)
{
	stack_namer_free(&places->namer);
	places->namer = (struct stack_namer){ places->namer.objects, places->namer.kernel,
					      &places->profile };
	reason_finder_free(&places->finder);
	profile_free(&places->profile);
}

void wait_places_sweep(struct wait_places *places, uint64_t batch)
{
	struct profile kept;
	CLEANUP(profile_map_free) struct profile_map map = { &places->profile, &kept };
	struct place *place;

	profile_init(&kept);
	idmap_sweep(&places->all, drop_if_unused, &batch);
	idmap_each(place, &places->all) {
		if (!place->is_named)
			continue;
		/* Debug information may have come, so it is named anew if a thread returns to it.
		 */
		place->is_fresh = false;
		place->stack = profile_map_stack(&map, place->stack);
		place->program = profile_map_module(&map, place->program);
	}
	forget_names(places);
	places->profile = kept;
}

void wait_places_free(struct wait_places *places)
{
	idmap_sweep(&places->all, drop_if_unused, &(uint64_t){ UINT64_MAX });
	idmap_free(&places->all);
	vec_free(&places->unnamed);
	forget_names(places);
}
