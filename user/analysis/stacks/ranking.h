/* The hottest threads, files, functions or source lines, with self and total time. */
#pragma once

#include "analysis/core/functions.h"
#include "analysis/core/totals.h"

enum rank_key {
	RANK_BY_COMM,
	RANK_BY_DSO,
	RANK_BY_SYMBOL,
	RANK_BY_LINE,
	RANK_KEY_COUNT,
};

struct rank_keys {
	enum rank_key at[RANK_KEY_COUNT];
	size_t len;
};

/* The fields that are no key are "" or 0. */
struct ranked {
	const char *comm, *dso, *symbol, *file;
	enum frame_kind kind;
	uint32_t line;
	struct amount self, total; /* a stack counts once in a total, however often it recurses */
	uint32_t number;	   /* in the counters */
};

struct ranking {
	struct function_table functions;
	struct counter_sums counters; /* of what landed in each row itself */
	VEC(struct ranked) rows;
};

bool rank_keys_have(const struct rank_keys *keys, enum rank_key key);

/* RANK_BY_LINE needs totals by line. Only leaves have lines, so total is self then. */
void ranking_compute(const struct totals *totals, const struct rank_keys *keys, bool by_total,
		     struct ranking *ranking);
void ranking_free(struct ranking *ranking);

/* Returns how many rows have at least that share of the totals, in total or in self time. */
size_t ranking_count_above(const struct ranking *ranking, const struct totals *totals,
			   bool by_total, double min_share);

/* Returns whether any row has a source line. */
bool ranking_has_lines(const struct ranking *ranking);
