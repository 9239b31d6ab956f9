/* What an archive file says of itself: who recorded it, when, how, and what was lost. */
#pragma once

#include <jansson.h>

#include "base/buf.h"

#define METADATA_ID_LENGTH 32
#define METADATA_MAX_COUNTERS 16
#define EVENT_NAME_SIZE 64
#define UNIT_NAME_SIZE 16
#define UNIT_OF_TIME "nanoseconds"
#define WHOLE_HOST_SCOPE "host"

#define autojson CLEANUP(json_decrefp)

enum loss_cause {
	LOST_MAP_FULL,
	LOST_RING_FULL,
	LOST_STACK_UNKNOWN,
	LOST_WRITE_FAILED,
	LOST_NESTED,
	LOST_OTHER, /* a cause that a later release names */
	LOSS_CAUSE_COUNT,
};

extern const char *const loss_cause_names[LOSS_CAUSE_COUNT];

struct time_span {
	int64_t start, end;
};

#define ALL_TIME ((struct time_span){ 0, INT64_MAX })

/* Of no length if they do not meet. */
static inline struct time_span span_overlap(struct time_span a, struct time_span b)
{
	int64_t start = MAX(a.start, b.start);

	return (struct time_span){ start, MAX(start, MIN(a.end, b.end)) };
}

static inline struct time_span span_around(struct time_span a, struct time_span b)
{
	return (struct time_span){ MIN(a.start, b.start), MAX(a.end, b.end) };
}

static inline int64_t span_length(struct time_span span)
{
	return span.end - span.start;
}

struct event_name {
	char text[EVENT_NAME_SIZE];
};

/* A counter that was wanted, but that the host could not count. */
struct uncounted {
	char name[EVENT_NAME_SIZE], reason[128];
};

struct counter_metadata {
	char name[EVENT_NAME_SIZE];
	/* Less running than enabled means that the counter shared its hardware. */
	uint64_t enabled_ns, running_ns;
};

/* Advice from the recorder, about one process or, with PID 0, about all. */
struct note {
	uint32_t pid;
	char text[252];
};

/* Of the recorder and its helpers, outside BPF. All 0 in an import. */
struct own_cost {
	uint64_t cpu_ns;
	uint64_t resident_bytes; /* the most at a drain */
};

struct metadata {
	char id[METADATA_ID_LENGTH + 1];
	char source_id[METADATA_ID_LENGTH + 1]; /* in a bundle, the ID of the minute's own file */
	char host[260], scope[260];
	char event[EVENT_NAME_SIZE], unit[UNIT_NAME_SIZE];
	VEC(struct event_name) events; /* all that were sampled together, if more than one */
	json_t *labels;
	json_t *facts;	/* about the host, or NULL */
	json_t *bundle; /* what a bundle is of, in its first segment; else NULL */
	int64_t minute; /* its start */
	int64_t slice_ns;
	uint64_t period;	     /* the usual weight of a sample */
	VEC(struct time_span) spans; /* when the recorder was running */
	uint64_t seen, stored, lost[LOSS_CAUSE_COUNT];
	/* All CPUs' busy time by the kernel's account, and how much of it the timer saw. */
	uint64_t busy_ns, sampled_busy_ns;
	struct own_cost cost;
	VEC(struct counter_metadata) counters;
	VEC(struct uncounted) uncounted;
	bool exact_counters;
	VEC(struct note) notes;
};

void metadata_free(struct metadata *metadata);

/* Whether two segments are parts of one file's minute, and so can be merged. */
bool metadata_continues(const struct metadata *metadata, const struct metadata *next);

/* Adds the counts, spans and notes of `from`. An empty `into` also takes its settings. */
void metadata_merge(struct metadata *into, const struct metadata *from);

/* Whether its event is its recording's first, whose files also hold the vitals. */
bool metadata_is_primary(const struct metadata *metadata);

/* Whether its samples stand for all the CPU time in scope. */
bool metadata_samples_all_time(const struct metadata *metadata);

void metadata_add_uncounted(struct metadata *metadata, const char *name, const char *reason);
void metadata_add_note(struct metadata *metadata, uint32_t pid, const char *text);
uint64_t metadata_total_lost(const struct metadata *metadata);

json_t *metadata_to_json(const struct metadata *metadata);

/* False if a field is missing or out of range. Free the metadata either way. */
bool metadata_from_json(json_t *json, struct metadata *metadata);
