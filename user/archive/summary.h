/* What an archive file says of itself: who recorded it, when, how, and what was lost. */
#pragma once

#include <jansson.h>

#include "base/buf.h"

#define SUMMARY_ID_LENGTH 32
#define SUMMARY_MAX_COUNTERS 16

#define autojson CLEANUP(json_decrefp)

enum loss_cause {
	LOST_MAP_FULL,
	LOST_RING_FULL,
	LOST_STACK_UNKNOWN,
	LOST_WRITE_FAILED,
	LOST_OTHER, /* a cause that a later release names */
	LOSS_CAUSE_COUNT,
};

extern const char *const loss_cause_names[LOSS_CAUSE_COUNT];

struct time_span {
	int64_t start, end;
};

struct counter_summary {
	char name[64];
	/* Less running than enabled means that the counter shared its hardware. */
	uint64_t enabled_ns, running_ns;
};

/* Advice from the recorder, about one process or, with PID 0, about all. */
struct note {
	uint32_t pid;
	char text[252];
};

struct summary {
	char id[SUMMARY_ID_LENGTH + 1];
	char host[260], scope[260];
	char event[64], unit[16];
	json_t *labels;
	int64_t minute; /* its start */
	int64_t slice_ns;
	uint64_t period;	     /* the usual weight of a sample */
	VEC(struct time_span) spans; /* when the recorder was running */
	uint64_t seen, stored, lost[LOSS_CAUSE_COUNT];
	/* All CPUs' busy time by the kernel's account, and how much of it the timer saw. */
	uint64_t busy_ns, sampled_busy_ns;
	VEC(struct counter_summary) counters;
	VEC(struct note) notes;
};

void summary_free(struct summary *summary);

/* Adds the counts, spans and notes of `from`. An empty `into` also takes its settings. */
void summary_merge(struct summary *into, const struct summary *from);

void summary_add_note(struct summary *summary, uint32_t pid, const char *text);
uint64_t summary_total_lost(const struct summary *summary);

json_t *summary_to_json(const struct summary *summary);

/* False if a field is missing or out of range. Free the summary either way. */
bool summary_from_json(json_t *json, struct summary *summary);
