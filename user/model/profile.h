/*
 * Samples in memory, in the form that writers build and readers get back.
 *
 * Strings, modules, frames, stacks, sites and tasks are interned: each distinct one is stored once
 * and is known by its number. A row of samples is then only a few numbers. All strings have been
 * escaped, so they are safe to show.
 */
#pragma once

#include "model/frame_name.h"
#include "model/lock_waits.h"
#include "model/tracks.h"
#include "model/vitals.h"

/* A stack whose text is longer than this is cut, so that no program can bloat a file. */
#define MAX_LINE_BYTES (256UL << 10)

/* An executable, a library or the kernel. Both fields are strings. Module 0 means none. */
struct module {
	uint32_t path, build_id;
};

/* A function in a stack. The text is a string, in the form that model/frame_name.h describes. */
struct stack_frame {
	uint32_t text;
	uint32_t module;
};

/* The instruction that a sample interrupted, with its source file and line if they are known. */
struct site {
	union {
		uint64_t address;
		struct waited_lock lock;
	};
	uint32_t module;
	uint32_t file, line;
	uint32_t unused;
};

/* The thread that was running. The cgroup is a string. */
struct task {
	uint32_t pid, tid;
	uint32_t cgroup;
	uint32_t program; /* a module */
	/* The owner's names as a string, or 0. Only sums set it, since they lack vitals. */
	uint32_t owner;
	uint32_t marks; /* a set of enum task_mark */
};

/* What a block notes about a task's rows, since their sums no longer show it. */
enum task_mark {
	MARK_SPINS = 1 << 0,	      /* their stacks wait for a lock */
	MARK_MANY_PROCESSES = 1 << 1, /* they are of light processes, whose PIDs are not kept */
	/* The marks below are set. Each says that the kernel accounted for the rows' time. */
	MARK_KNOWS_ACCOUNTING = 1 << 2,
	MARK_PROCESS_ACCOUNTED = 1 << 3,
	MARK_THREAD_ACCOUNTED = 1 << 4,
	/* The root's. Each next bit is for one level further down. */
	MARK_CGROUP_ACCOUNTED = 1 << 5,
};

/* Returns the mark for the task's cgroup, or for the ancestor of it, that has this path. */
static inline uint32_t task_mark_of_cgroup(const char *path)
{
	uint32_t mark = MARK_CGROUP_ACCOUNTED;

	for (; *path; path++)
		mark <<= *path == '/' && path[1] && mark <= INT32_MAX;
	return mark;
}

/*
 * The sum of the samples that share a stack, a slice of time, a task, a site and a CPU. Slices are
 * numbered from the start of the metadata's minute.
 */
struct row {
	uint32_t stack, slice, task, site;
	/* `mixed` is set if the row's counters also include other threads' work. */
	uint32_t cpu : 31, mixed : 1;
	uint32_t first_counter; /* an index into the profile's counter_values */
	uint64_t samples, weight;
};

typedef VEC(struct row) row_vec;

/* Returns whether the rows differ only in their amounts and counters. */
static inline bool rows_are_alike(const struct row *a, const struct row *b)
{
	return a->stack == b->stack && a->slice == b->slice && a->task == b->task &&
	       a->site == b->site && a->cpu == b->cpu && a->mixed == b->mixed;
}

struct profile {
	struct dict strings; /* number 0 is "" */
	struct dict modules, frames;
	struct dict stacks; /* arrays of frame numbers: the thread's name, then root to leaf */
	struct dict sites, tasks;
	row_vec rows;
	u64_vec counter_values;
	struct vitals vitals;
	struct tracks tracks; /* only blocks have them */
};

void profile_init(struct profile *profile);
void profile_free(struct profile *profile);

/* Removes the rows, sites, tasks, vitals and tracks. Everything else keeps its number. */
void profile_clear_rows(struct profile *profile);

/* These three escape the text, and return the number of the new or the existing entry. */
uint32_t profile_add_string(struct profile *profile, const char *text);
uint32_t profile_add_module(struct profile *profile, const char *path, const char *build_id);
uint32_t profile_add_frame(struct profile *profile, const char *name, enum frame_kind kind,
			   uint32_t module);

/* Appends a row, with a copy of its counters' values. */
void profile_add_row(struct profile *profile, struct row row, const uint64_t *counters,
		     size_t counter_count);

/* Returns a value's number in a dictionary, adding it if it is new. It must have no padding. */
#define profile_intern(dict, ...) dict_add(dict, &(__VA_ARGS__), sizeof(__VA_ARGS__))

static inline const char *profile_string(const struct profile *profile, uint32_t number)
{
	return dict_key(&profile->strings, number);
}

static inline const struct stack_frame *profile_frame(const struct profile *profile,
						      uint32_t number)
{
	return dict_key(&profile->frames, number);
}

static inline const char *profile_frame_text(const struct profile *profile, uint32_t number)
{
	return profile_string(profile, profile_frame(profile, number)->text);
}

static inline const struct task *profile_task(const struct profile *profile, uint32_t number)
{
	return dict_key(&profile->tasks, number);
}

static inline const struct module *profile_module(const struct profile *profile, uint32_t number)
{
	return dict_key(&profile->modules, number);
}

static inline const struct site *profile_site(const struct profile *profile, uint32_t number)
{
	return dict_key(&profile->sites, number);
}

/* Returns a row's values, in the order of the metadata's counters. */
static inline const uint64_t *profile_counters(const struct profile *profile, const struct row *row)
{
	return profile->counter_values.at ? profile->counter_values.at + row->first_counter : NULL;
}

struct stack {
	const uint32_t *frames;
	size_t depth;
};

static inline struct stack profile_stack(const struct profile *profile, uint32_t number)
{
	return (struct stack){ dict_key(&profile->stacks, number),
			       dict_key_size(&profile->stacks, number) / sizeof(uint32_t) };
}

/* Appends the stack's frames to `out`, with `;` between them. */
void profile_fold_stack(const struct profile *profile, uint32_t number, struct buf *out);

/* Sorts stack numbers by the text of their frames, so that similar stacks become neighbours. */
void profile_sort_stacks(const struct profile *profile, u32_vec *stacks);
