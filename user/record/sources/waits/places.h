/*
 * The places at which threads wait, with their names. A thread may stay at one for weeks. So each
 * is named once, and from then on needs none of the stacks, tables and indexes that it came from.
 */
#pragma once

#include "record/sources/core/sample_source.h"
#include "record/sources/waits/reasons.h"

struct place {
	struct wait_place key;
	uint64_t used_in; /* the last batch that refers to it */
	bool is_fresh;	  /* it has been handed out for naming in this minute */

	/* Until it is named, the verdict goes by the state alone. */
	bool is_named;
	struct verdict verdict;
	uint32_t stack, program; /* in the profile of all places; the stack has no thread name */
};

struct unnamed_place {
	struct place *place;
	uint32_t pid;
	int64_t time; /* when it was seen, on the monotonic clock */
};

typedef VEC(struct unnamed_place) unnamed_places;

struct wait_places {
	struct idmap all;
	uint64_t batch; /* the one that is being gathered */
	unnamed_places unnamed;
	struct profile profile;
	struct stack_namer namer;
	struct reason_finder finder;
};

void wait_places_init(struct wait_places *places, const struct objects *objects,
		      const struct kernel_names *kernel);
void wait_places_free(struct wait_places *places);

/* Returns the visit's place, or NULL if it was running. A new stack joins places->unnamed. */
struct place *wait_places_find(struct wait_places *places, const struct visit *visit);

/* The sample by which the loop prepares a place's names, and by which it is then named. */
struct sample_key unnamed_place_sample(const struct unnamed_place *unnamed, uint64_t slice);

/* `segment` is the namer of a segment of the place's batch. */
void wait_places_name(struct wait_places *places, struct place *place,
		      const struct sample_key *sample, const struct stack_namer *segment);

/* Drops the places that no batch from this one on refers to, and their names. */
void wait_places_sweep(struct wait_places *places, uint64_t batch);
