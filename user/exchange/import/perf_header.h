/*
 * The line with which `perf script` starts a sample. With every field it is
 * "COMM PID/TID [CPU] DATE TIME_OF_DAY SECONDS: PERIOD EVENT: REST", and -F can leave
 * out any. COMM can hold anything, so the fields are taken from the right.
 */
#pragma once

#include "base/mem.h"

struct perf_header {
	char comm[256], event[256]; /* "" if they are missing */
	uint32_t pid, tid, cpu;
	bool has_time, has_period, is_padded, has_padded_comm;
	int64_t time;
	uint64_t period;
	const char *frame; /* where a sample without a call chain landed, or NULL */
	bool is_certain;   /* it has a time or an event, which no other kind of line has */
};

/* A frame of a call chain starts with a tab, or with the spaces that an editor made of it. */
bool perf_is_chain_line(const char *line);

/* What --show-mmap-events and its like print between the samples. */
bool perf_is_side_event(const char *line);

/* Where the fields start that perf prints after a frame, such as registers. Else the end. */
const char *perf_frame_end(const char *frame);

/* False if it has none of the fields. */
bool perf_header_parse(const char *line, struct perf_header *header);
