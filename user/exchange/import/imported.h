/* The samples of one text file, as its parser finds them. */
#pragma once

#include "exchange/import/lines.h"
#include "model/profile.h"

#define MAX_IMPORT_DEPTH 10000
#define MAX_IMPORT_EVENTS 64
#define UNIT_OF_SAMPLES "samples"

struct imported_key {
	int64_t time; /* the start of its slice, by the file's own clock; 0 if it has none */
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
	struct profile profile; /* without rows */
	VEC(struct imported_event) events;
	struct dict keys;
	VEC(struct sample_sum) sums;
	u32_vec frames; /* of the sample that is being read */

	bool has_times;
	char host[256];			       /* from the file's header, or "" */
	int64_t ended_at;		       /* from there too, or 0 */
	int64_t clock_at_start, time_at_start; /* one moment by perf's clock and as a date, or 0 */
	uint64_t hash;
};

void imported_init(struct imported *imported, int64_t slice);
void imported_free(struct imported *imported);

/* These refuse what is past a limit, through lines_fail(). */
uint32_t imported_event(struct imported *imported, struct lines *lines, const char *name,
			const char *unit);
void imported_add_frame(struct imported *imported, struct lines *lines, const char *name,
			enum frame_kind kind, uint32_t module);

/* Its stack is the frames added since the last one, root first. */
void imported_add_sample(struct imported *imported, struct lines *lines, struct imported_key key,
			 struct sample_sum sum);

/* What the periods of an event of that name count. */
const char *unit_of_event(const char *name);

/* Blank, or a comment. */
bool line_says_nothing(const char *line);
