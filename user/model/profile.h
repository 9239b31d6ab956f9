/*
 * Samples in memory, as the archive's writers build them and its reader gives
 * them back. Strings, frames, stacks and the rest are interned, so that a row is
 * a few numbers. All strings are safe to show.
 */
#pragma once

#include "model/frame_name.h"
#include "model/vitals.h"

/* Past this a stack is cut, so that no program can swell a file. */
#define MAX_LINE_BYTES (256UL << 10)

/* An executable, a library, the kernel. Number 0 is none. */
struct module {
	uint32_t path, build_id;
};

struct stack_frame {
	uint32_t text;
	uint32_t module;
};

/* Where a sample landed. */
struct site {
	uint64_t address;
	uint32_t module;
	uint32_t file, line;
	uint32_t unused;
};

struct task {
	uint32_t pid, tid;
	uint32_t cgroup;
	uint32_t program; /* a module */
	uint32_t owner;	  /* a string; only in rollups, which have no vitals to name it */
};

struct row {
	uint32_t stack, slice, task, site;
	uint32_t cpu : 31, mixed : 1;
	uint32_t first_counter; /* in the profile's counter_values */
	uint64_t samples, weight;
};

struct profile {
	struct dict strings; /* number 0 is "" */
	struct dict modules, frames;
	struct dict stacks; /* arrays of frame numbers: the thread's name, then root to leaf */
	struct dict sites, tasks;
	VEC(struct row) rows;
	u64_vec counter_values;
	struct vitals vitals;
};

void profile_init(struct profile *profile);
void profile_free(struct profile *profile);

/* Drops the vitals, the rows and what only they refer to. Stacks keep their numbers. */
void profile_clear_rows(struct profile *profile);

/* Escapes the text. */
uint32_t profile_add_string(struct profile *profile, const char *text);
uint32_t profile_add_module(struct profile *profile, const char *path, const char *build_id);
uint32_t profile_add_frame(struct profile *profile, const char *name, enum frame_kind kind,
			   uint32_t module);
void profile_add_row(struct profile *profile, struct row row, const uint64_t *counters,
		     size_t counter_count);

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

static inline size_t stack_shared_depth(struct stack a, struct stack b)
{
	size_t depth = 0;

	while (depth < a.depth && depth < b.depth && a.frames[depth] == b.frames[depth])
		depth++;
	return depth;
}

/* Appends the frames with `;` between them. */
void profile_fold_stack(const struct profile *profile, uint32_t number, struct buf *out);

/* Sorts stack numbers by their frames' text, so that like lines are neighbours. */
void profile_sort_stacks(const struct profile *profile, u32_vec *stacks);
