/* Ranks threads, files, functions or source lines by their self time or their total time. */
#pragma once

#include "analysis/core/functions.h"
#include "analysis/core/totals.h"

enum rank_key {
	RANK_BY_COMM,
	RANK_BY_DSO,
	RANK_BY_SYMBOL,
	RANK_BY_LINE,
	RANK_BY_REASON,
	RANK_KEY_COUNT,
};

struct rank_keys {
	enum rank_key at[RANK_KEY_COUNT];
	size_t len;
};

/* One row of a ranking. The fields that it is not grouped by are "" or 0. */
struct ranked {
	const char *comm, *dso, *symbol, *file;
	struct wait_leaf reason; /* It is no wait for CPU time. */
	enum frame_kind kind;
	uint32_t line;
	/* A stack counts once in a total, however often it recurses. */
	struct amount self, total;
	uint32_t number; /* The row's number in the ranking's counters. */
};

struct ranking {
	struct function_table functions;
	struct counter_sums counters; /* They cover each row's self time only. */
	VEC(struct ranked) rows;
};

/* Returns the keys by which a time of that kind is ranked unless the user chooses others. */
struct rank_keys rank_keys_for(enum time_kind time);

bool rank_keys_have(const struct rank_keys *keys, enum rank_key key);

/*
 * Groups the totals by the keys, heaviest first. RANK_BY_LINE needs totals that were computed
 * `by_line`. Only leaves have lines, so a line's total time is its self time.
 */
void ranking_compute(const struct totals *totals, const struct rank_keys *keys, bool by_total,
		     struct ranking *ranking);
void ranking_free(struct ranking *ranking);

/* Returns how many rows have at least that share of the totals, in total or in self time. */
size_t ranking_count_above(const struct ranking *ranking, const struct totals *totals,
			   bool by_total, double min_share);

/* Returns whether any row has a source line. */
bool ranking_has_lines(const struct ranking *ranking);
