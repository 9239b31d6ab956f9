/*
 * The last step of `explain`, and the place to start reading it. The steps are:
 *
 * signals.h measures what each rule in rules/ asks for, in every second. episodes.h finds the
 * seconds in which a signal stands out. details.h reads those times again, to see who and what
 * grew. One incident raises several signals, so this file joins their episodes into findings, and
 * ranks those.
 *
 * The "asked" time is the one that the user gave. The scanned time may be longer, to give it a
 * baseline.
 */
#pragma once

#include "analysis/explain/details.h"
#include "analysis/locks/waits.h"

struct finding {
	const struct details *cause;
	VEC(const struct episode *) effects;
	double score;
	size_t other_times; /* How often the same trouble recurred in the asked time. */
	struct waits waits; /* The lock waits that were traced during it. */
};

struct explanation {
	struct time_span asked; /* The recorded part of the asked time. */
	bool has_baseline, baseline_is_outside;
	details_vec details;
	VEC(struct finding) findings; /* The strongest comes first. */
	size_t unlisted;	      /* The number of findings past the limit. */
	uint64_t own_ns;
	struct episodes episodes;
};

/*
 * Finds the time to scan. That is the selection's time, within what the source holds. A time of
 * under an hour is widened on both sides, to give it a baseline. The span is empty if nothing was
 * recorded in the selection's time. Returns 0 or SOURCE_FAILED.
 */
MUST_CHECK int explanation_find_scan_span(const struct selection *selection,
					  struct time_span *scanned);

struct explanation_request {
	const struct totals_request *reading;
	const struct totals *totals; /* These are from the pass that filled the scan. */
	const struct scan *scan;
	struct time_span asked;
	size_t limit;
};

/*
 * Turns a filled scan into findings. The explanation points into the scan, which must outlive it.
 * Returns 0 or SOURCE_FAILED. Free the explanation either way.
 */
MUST_CHECK int explanation_compute(const struct explanation_request *request,
				   struct explanation *explanation);
void explanation_free(struct explanation *explanation);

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
 * lock time, and otherwise the end of the hottest path.
 */
const char *finding_function(const struct finding *finding);

/* Returns whether a clue rose enough for its `if_higher` sentence to be shown. */
bool clue_reading_has_risen(const struct clue_reading *reading);
