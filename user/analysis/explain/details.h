/*
 * The second pass of `explain`. It reads the minutes around each episode in full, and finds which
 * processes and stacks grew, compared with a calm time beside the episode. For a trend, and where
 * the minutes have been thinned, it reads sums, which have no PIDs.
 */
#pragma once

#include "analysis/core/attribution.h"
#include "analysis/core/services.h"
#include "analysis/explain/clue_readings.h"
#include "analysis/explain/code/stall.h"
#include "analysis/explain/history/trend.h"

/*
 * What is known about one episode. All weights are in cores, or for waits in threads. For a rule
 * that sums stacks, they are the growth over the calm time. For other rules, they are all that ran.
 */
struct details {
	struct episode episode;
	const struct trend *trend; /* The trend that the episode stands for, or NULL. */
	size_t rule_number;
	struct compared_times times;

	double cores;  /* For a change in a service's mix, it is what moved. For a fall, what was
			  lost. */
	char *service; /* The one that had most of that, or NULL. */
	enum identity_field service_field; /* It is ID_FIELD_COUNT for a program. */
	struct attribution attribution;
	size_t thread_count; /* How many different threads had samples in the episode. */
	struct code_shares code;
	struct stall stall; /* It is looked for only in a service's fall. */
	clue_readings clues;
	bool is_retimed; /* Its window is that of another episode, which knows it better. */
	bool is_scoped;	 /* Only part of the host was sampled, but the clues count all its tasks. */
};

typedef VEC(struct details) details_vec;

/* Returns the details of one of the survey's episodes, ready to be read. */
struct details details_of_episode(const struct survey *survey, const struct episode *episode);
void details_free(struct details *details);

/* Returns whether the two are of one host, and all the minutes to read for `b` are read for `a`. */
bool details_cover(const struct details *a, const struct details *b);

/*
 * Fills in the details of episodes, reading each minute once, and adds the number of rows that were
 * decoded to `rows_read`. Returns 0 or SOURCE_FAILED.
 */
MUST_CHECK int details_read(details_vec *all, const struct totals_request *request,
			    const struct survey *survey, uint64_t *rows_read);

/* Fills in details that have only an episode and a trend. Returns 0 or SOURCE_FAILED. */
MUST_CHECK int details_read_trend(struct details *details, const struct totals_request *request);
