/*
 * One incident raises several signals, so this joins their episodes into findings, and ranks those.
 */
#pragma once

#include "analysis/explain/behind.h"
#include "analysis/explain/circumstances.h"
#include "analysis/locks/waits.h"

struct finding {
	const struct details *cause;
	VEC(const struct details *) effects;
	double score;
	VEC(struct time_span) times; /* Each time that it happened. The cause is the worst one. */
	bool is_ongoing;
	struct circumstances circumstances;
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
 * Returns the function to name for an episode. That is the lock's caller if much of it was lock
 * time, the function that waited most for waits, and the end of the hottest path for work in the
 * kernel. Otherwise it is the one that core/suspects.h chooses.
 */
const char *details_function(const struct details *details);

static inline const char *finding_function(const struct finding *finding)
{
	return details_function(finding->cause);
}

/* Returns the code to act on, which asked for the work even if the kernel did it, or NULL. */
const struct named_code *finding_asking_code(const struct finding *finding);

/* Returns the name of the threads that had most of it, or NULL if that tells nothing more. */
const char *finding_thread(const struct finding *finding);
