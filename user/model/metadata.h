/*
 * What an archive file says about itself: who recorded it, when and how, and how many samples were
 * lost. It is stored as JSON at the start of each segment, and docs/format.md describes the fields.
 * Stored names and messages, such as ClickHouse's column `summary`, call it the summary.
 */
#pragma once

#include <jansson.h>

#include "base/buf.h"
#include "model/time_span.h"

#define METADATA_ID_LENGTH 32
#define METADATA_MAX_COUNTERS 16
#define EVENT_NAME_SIZE 64
#define UNIT_NAME_SIZE 16
#define UNIT_OF_TIME "nanoseconds"
#define WHOLE_HOST_SCOPE "host"

#define autojson CLEANUP(json_decrefp)

/* Why a sample that the kernel took is not in the archive. */
enum loss_cause {
	LOST_MAP_FULL,
	LOST_RING_FULL,
	LOST_STACK_UNKNOWN,
	LOST_WRITE_FAILED,
	LOST_NESTED,
	LOST_OTHER, /* a cause that only a later release knows */
	LOSS_CAUSE_COUNT,
};

extern const char *const loss_cause_names[LOSS_CAUSE_COUNT];

struct event_name {
	char text[EVENT_NAME_SIZE];
};

/* A counter that was wanted, but that the host could not count. */
struct uncounted {
	char name[EVENT_NAME_SIZE], reason[128];
};

struct counter_metadata {
	char name[EVENT_NAME_SIZE];
	/* If it ran for less time than it was enabled, it shared its hardware with others. */
	uint64_t enabled_ns, running_ns;
};

/* Advice from the recorder about one process or, if the PID is 0, about all of them. */
struct note {
	uint32_t pid;
	char text[252];
};

/* What the recorder and its helpers used, not counting BPF programs. An import has zeroes. */
struct own_cost {
	uint64_t cpu_ns;
	uint64_t resident_bytes; /* the highest value that was seen at a drain */
};

struct metadata {
	char id[METADATA_ID_LENGTH + 1];
	/* In a bundle, this is the ID of the file that the minute was copied from. */
	char source_id[METADATA_ID_LENGTH + 1];
	char host[260], scope[260];
	char event[EVENT_NAME_SIZE], unit[UNIT_NAME_SIZE];
	/* All events that were sampled together, or none if this event was sampled alone. */
	VEC(struct event_name) events;
	json_t *labels;
	json_t *facts; /* about the host, or NULL */
	/* The time that a bundle covers. It is NULL except in a bundle's first segment. */
	json_t *bundle;
	int64_t minute; /* when the minute starts */
	int64_t slice_ns;
	uint64_t period;	     /* the usual weight of a sample */
	VEC(struct time_span) spans; /* when the recorder was running */
	/* These count samples. `seen` is always `stored` plus all that were lost. */
	uint64_t seen, stored, lost[LOSS_CAUSE_COUNT];
	/* How long all CPUs were busy according to the kernel, and how much of that was sampled. */
	uint64_t busy_ns, sampled_busy_ns;
	struct own_cost cost;
	uint64_t rounds; /* with waits: how often the threads were visited */
	VEC(struct counter_metadata) counters;
	VEC(struct uncounted) uncounted;
	bool exact_counters;
	VEC(struct note) notes;

	/* These two are not stored. In a block's sum, this is the time that it covers. */
	int64_t summed_ns;
	/* If the sum is coarser than its reader asked for, this is the least time it tells apart.
	 */
	int64_t grain_ns;
};

void metadata_free(struct metadata *metadata);

/* These facts are false if the kernel lacks BTF or the tracepoints of --locks, or else absent. */
#define BTF_FACT "btf"
#define LOCK_TRACEPOINTS_FACT "lock_tracepoints"

static inline bool metadata_can_trace_locks(const struct metadata *metadata)
{
	return !json_is_false(json_object_get(metadata->facts, LOCK_TRACEPOINTS_FACT));
}

/* Returns whether two segments belong to the same minute of one file, and so can be merged. */
bool metadata_continues(const struct metadata *metadata, const struct metadata *next);

/*
 * Adds the counts, spans and notes of `from` to `into`. If `into` is all zeroes, it also gets the
 * ID, the host, the event and the other settings.
 */
void metadata_merge(struct metadata *into, const struct metadata *from);

/* Returns whether the event is its recording's first. Only that event's files hold vitals. */
bool metadata_is_primary(const struct metadata *metadata);

/* Returns whether the samples measure CPU time, in both user and kernel mode. */
bool metadata_samples_all_time(const struct metadata *metadata);

/* These two escape the text. They ignore a duplicate, and any entry beyond a fixed limit. */
void metadata_add_uncounted(struct metadata *metadata, const char *name, const char *reason);
void metadata_add_note(struct metadata *metadata, uint32_t pid, const char *text);

/* Returns the number of samples that were lost for any cause. */
uint64_t metadata_total_lost(const struct metadata *metadata);

/* Returns a new reference to the stored form. */
json_t *metadata_to_json(const struct metadata *metadata);

/* Returns false if a field is missing or out of range. Free the metadata either way. */
bool metadata_from_json(json_t *json, struct metadata *metadata);
