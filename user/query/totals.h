/* Sums a selection by stack and by source line, and says how far the sums can be trusted. */
#pragma once

#include "query/source.h"

#define WEIGHT_CPU "cpu"
#define WEIGHT_SAMPLES "samples"

struct amount {
	uint64_t samples, weight;
};

static inline void amount_add(struct amount *to, struct amount more)
{
	to->samples += more.samples;
	to->weight += more.weight;
}

static inline double share_of(uint64_t part, uint64_t whole)
{
	return whole ? (double)part / (double)whole : 0;
}

/* `file` is 0 where the line is not known. */
struct line_key {
	uint32_t stack, file, line;
};

struct totals_request {
	const struct selection *selection;
	const char *weight; /* WEIGHT_CPU, WEIGHT_SAMPLES, or a counter's name */
	bool by_line;
	void (*show_progress)(size_t done, size_t total);
};

struct totals {
	struct profile profile;
	VEC(struct amount) by_stack; /* by stack number; the last stacks may be missing */
	struct dict line_keys;
	VEC(struct amount) by_line;
	struct amount all;

	struct time_span recorded; /* the part of the selection's time that has a recording */
	/* The summaries of the minutes that the selection touches, with the notes that apply. */
	struct summary minutes;
	struct source_outcome source;

	struct dict counter_names;  /* that the files have */
	uint64_t uncounted_samples; /* from files that lack the weight's counter */
	uint64_t mixed_weight;
	struct counter_summary counter;
};

void totals_compute(const struct totals_request *request, struct totals *totals);
void totals_free(struct totals *totals);

struct cut_count {
	const char *marker;
	uint64_t samples;
};

typedef VEC(struct cut_count) cut_vec;

/* The samples whose stacks are incomplete, by cause, most first. */
cut_vec totals_cuts(const struct totals *totals);

/* The share of the CPUs' busy time that got no sample, or 0 if it is within the noise. */
double totals_unsampled_share(const struct totals *totals);
