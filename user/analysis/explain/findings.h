/* One incident raises several signals. This joins their episodes, and ranks the incidents. */
#pragma once

#include "analysis/explain/details.h"
#include "analysis/locks/waits.h"

struct finding {
	const struct details *cause;
	VEC(const struct episode *) effects;
	double score;
	size_t other_times; /* that the like happened in the selection */
	struct waits waits; /* that were traced in it */
};

struct explanation {
	struct time_span asked; /* the recorded part of the time that was asked about */
	bool has_baseline, baseline_is_outside;
	details_vec details;
	VEC(struct finding) findings; /* the strongest first */
	size_t unlisted;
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
	const struct totals *totals; /* from the reading that filled the scan */
	const struct scan *scan;
	struct time_span asked;
	size_t limit;
};

MUST_CHECK int explanation_compute(const struct explanation_request *request,
				   struct explanation *explanation);
void explanation_free(struct explanation *explanation);

/* The heaviest function that wanted a lock in that way, and all that was spent so. */
struct spin_evidence {
	enum spin_kind kind;
	const char *lock_caller;
	double cores;
};

/* Of the kinds that are spinning, or else of the time with interrupts off. */
struct spin_evidence finding_spinning(const struct finding *finding);
struct spin_evidence finding_interrupts_off(const struct finding *finding);

/* The function that wanted the lock, if spinning was much of it; else the hot path's last. */
const char *finding_function(const struct finding *finding);

/* Whether the clue rose enough for what that suggests to be said. */
bool clue_reading_has_risen(const struct clue_reading *reading);
