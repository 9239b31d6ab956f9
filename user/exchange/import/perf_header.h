/*
 * Parses the line with which `perf script` starts a sample. With every field it is "COMM PID/TID
 * [CPU] DATE TIME_OF_DAY SECONDS: PERIOD EVENT: REST", and -F can leave out any of them. COMM can
 * hold anything, so the fields are taken from the right.
 */
#pragma once

#include "base/mem.h"

struct perf_header {
	char comm[256], event[256]; /* A missing one is "". */
	uint32_t pid, tid, cpu;
	bool has_time, has_period, is_padded, has_padded_comm;
	int64_t time;
	uint64_t period;
	const char *frame; /* The frame of a sample that has no call chain, or NULL. */
	bool is_certain;   /* It has a time or an event, which no other kind of line has. */
};

/*
 * Returns whether the line is a frame of a call chain. Such a line starts with a tab, or with the
 * spaces that an editor has made of one.
 */
bool perf_is_chain_line(const char *line);

/* Returns whether the line is one that --show-mmap-events or the like prints between samples. */
bool perf_is_side_event(const char *line);

/* Returns the end of a frame's text, which other fields such as registers may follow. */
const char *perf_frame_end(const char *frame);

/* Parses the line. Returns false if it has none of a header's fields. */
bool perf_header_parse(const char *line, struct perf_header *header);
