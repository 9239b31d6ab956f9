/* Holds the samples of one text file while a parser adds them, until they are stored. */
#pragma once

#include "exchange/import/lines.h"
#include "model/profile.h"

#define MAX_IMPORT_DEPTH 10000
#define MAX_IMPORT_EVENTS 64
#define UNIT_OF_SAMPLES "samples"

struct imported_key {
	/* The start of the slice by the file's own clock, or 0 if the file has no times. */
	int64_t time;
	uint32_t event, stack, task, cpu;
};

struct sample_sum {
	uint64_t samples, weight;
};

struct imported_event {
	char name[EVENT_NAME_SIZE], unit[UNIT_NAME_SIZE];
	struct sample_sum all;
};

struct imported {
	int64_t slice;
	struct profile profile; /* It has names and stacks, but no rows. */
	VEC(struct imported_event) events;
	struct dict keys;
	VEC(struct sample_sum) sums;
	u32_vec frames; /* The frames of the sample that is being read. */

	bool has_times;
	char host[256];	  /* The host in the file's header, or "". */
	int64_t ended_at; /* The end time in the file's header, or 0. */
	/* One moment by perf's clock and by the wall clock, or 0 if the header has none. */
	int64_t clock_at_start, time_at_start;
	uint64_t hash;
};

void imported_init(struct imported *imported, int64_t slice);
void imported_free(struct imported *imported);

/*
 * Returns the event's number, and adds it if it is new. This and the next two calls report input
 * that is past a limit through lines_fail().
 */
uint32_t imported_event(struct imported *imported, struct lines *lines, const char *name,
			const char *unit);

/* Appends a frame to the sample that is being read. */
void imported_add_frame(struct imported *imported, struct lines *lines, const char *name,
			enum frame_kind kind, uint32_t module);

/* Ends a sample. Its stack is the frames that were added since the last one, root first. */
void imported_add_sample(struct imported *imported, struct lines *lines, struct imported_key key,
			 struct sample_sum sum);

/* Returns the unit of the periods of the event with that name. */
const char *unit_of_event(const char *name);

/* Returns whether the line is blank or a comment. */
bool line_says_nothing(const char *line);
