/*
 * Runs the steps of `explain`, and is the place to start reading it. The steps are:
 *
 * scan/ measures each signal in every second, and finds the episodes in which one stands out.
 * survey.h keeps those of each day. routine.h sets aside what comes in a rhythm, usual.h what other
 * days have too, and trends.h adds what shows only against them. details.h reads the times of the
 * strongest again, to see who and what grew, and labels.h names their causes. findings.h joins and
 * ranks them, and circumstances.h adds what else changed.
 *
 * The "asked" time is the one that the user gave. The scanned time may be longer, to give it a
 * baseline.
 */
#pragma once

#include "analysis/explain/findings.h"
#include "analysis/explain/trends.h"

/* So many of the usual episodes get the name of their program. */
#define USUAL_NAMED 5

struct explanation {
	struct time_span asked; /* The recorded part of the asked time. */
	finding_vec findings;	/* What still goes on comes first, and then the strongest. */
	size_t unlisted;	/* The number of findings past the limit. */
	size_t unread;		/* The number of episodes that were too weak to be read. */
	size_t swings;		/* The number of short waits for CPUs that were full all along. */
	left_out_vec usual, always_high, routine;

	struct scan scan;
	struct survey survey;
	struct trends trends;
	details_vec of_episodes, of_trends;
	episode_vec weaker; /* The times of a signal that has too many to read them all. */
};

/* Returns whether a host had more work than CPUs all along. */
bool explanation_is_saturated(const struct explanation *explanation);

/*
 * Finds the time to scan. That is the selection's time, within what the source holds. A time of
 * under an hour is widened on both sides, to give it a baseline. The span is empty if nothing was
 * recorded in the selection's time. Returns 0 or SOURCE_FAILED.
 */
MUST_CHECK int explanation_find_scan_span(const struct selection *selection,
					  struct time_span *scanned);

/*
 * Initializes the explanation, which must not move. Returns the observer with which to compute the
 * totals of the scanned time.
 */
const struct row_observer *explanation_start(struct explanation *explanation,
					     struct time_span scanned);

struct explanation_request {
	const struct totals_request *reading; /* Its time is the scanned one. */
	const struct totals *totals;
	struct time_span asked;
	size_t limit;
	enum time_kind time; /* TIME_CPU leaves out all waits, and TIME_WAIT all else. */
	bool skips_history;  /* It looks for no trends. */
};

/* Goes on from those totals to the findings. Returns 0 or SOURCE_FAILED. */
MUST_CHECK int explanation_compute(const struct explanation_request *request,
				   struct explanation *explanation);
void explanation_free(struct explanation *explanation);
