/*
 * One incident raises several signals, so this joins their episodes into findings, and ranks those.
 */
#pragma once

#include "analysis/explain/behind.h"
#include "analysis/locks/waits.h"

struct finding {
	const struct details *cause;
	VEC(const struct episode *) effects;
	double score;
	size_t other_times; /* How often the same trouble recurred in the asked time. */
	struct waits waits; /* The lock waits that were traced during it. */
	struct behind behind;
};

typedef VEC(struct finding) finding_vec;

/*
 * Returns the findings that overlap the asked time, strongest first. They point into both lists.
 * The episodes must have been read, and are reordered. The trends need not have been.
 */
finding_vec findings_join(details_vec *episodes, const details_vec *trends, struct time_span asked);
void finding_free(struct finding *finding);
void findings_free(finding_vec *findings);

/* The cores that went into one kind of lock time, and the caller that spent the most. */
struct spin_evidence {
	enum spin_kind kind;
	const char *lock_caller;
	double cores;
};

/* The first returns the heaviest kind of spinning, and the second the time with interrupts off. */
struct spin_evidence finding_spinning(const struct finding *finding);
struct spin_evidence finding_interrupts_off(const struct finding *finding);

/*
 * Returns the function to name in a finding. That is the lock's caller if much of the episode was
 * lock time, the function that waited most for waits, and otherwise the end of the hottest path.
 */
const char *finding_function(const struct finding *finding);
