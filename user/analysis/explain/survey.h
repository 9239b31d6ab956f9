/*
 * Keeps the episodes of one scan or of many, so that each scan can be freed once it is searched. A
 * long time is scanned a day at a time, and each day has its own baseline.
 */
#pragma once

#include "analysis/explain/scan/episodes.h"

/* A shorter asked time takes its baseline from the time around it. */
#define SHORT_ASKED_TIME HOUR
/* A longer time is scanned by days. */
#define LONGEST_SCAN (2 * DAY)

/* A signal, or a time of it, that is named but is no finding. */
struct left_out {
	struct episode episode;
	unsigned days, of_days; /* It was like that on so many of the days that were looked at. */
	char *program;		/* The program that ran, or NULL. */
};

typedef VEC(struct left_out) left_out_vec;

struct surveyed_signal {
	char *subject, *service;
	episode_vec episodes; /* They are in order of time, and do not overlap. */
	episode_vec faint;    /* These are like them, but may be noise. */
	struct left_out always_high;
};

struct recorded_stretch {
	struct time_span span;
	float share; /* The share of each of its seconds that was recorded. */
};

struct surveyed_host {
	/* The episodes point here. It has the host's name and size, and no signals. */
	struct host_signals *identity;
	unsigned scan_count;
	bool has_waits;
	struct dict services; /* Those that ran enough to be followed. */
	VEC(struct recorded_stretch) recorded;
	struct dict keys;
	VEC(struct surveyed_signal) signals;
};

/* A zeroed survey is empty. Scans must be added in order of time. */
struct survey {
	/* If this is set, only the signals that have episodes there are searched. */
	const struct survey *model;
	bool has_baseline, baseline_is_outside;
	uint64_t own_ns; /* flamelog's own CPU time. */
	struct dict host_names;
	VEC(struct surveyed_host) hosts;
};

void survey_free(struct survey *survey);

/* A scan, and the part of it whose episodes are kept. The rest is only there to see them whole. */
struct survey_part {
	struct time_span scanned, kept, asked;
};

typedef VEC(struct survey_part) survey_parts;

/* Splits a time at midnights in UTC, where blocks end. No part is under half a day, or over two. */
survey_parts survey_split(struct time_span span);

/* Searches a filled scan. An episode that goes on from the last scan is joined with it. */
void survey_add_scan(struct survey *survey, const struct scan *scan, struct survey_part part);

/* Scans the part with the request's filters and event, and adds it. Returns 0 or SOURCE_FAILED. */
MUST_CHECK int survey_read(struct survey *survey, const struct totals_request *request,
			   struct survey_part part);

/* Totals that are computed with it are quick to read. They have only coarse stacks. */
extern const struct row_observer overview_observer;

/*
 * Scans all the request's time by days. `totals` are an overview of that time.
 * Returns 0 or SOURCE_FAILED.
 */
MUST_CHECK int survey_read_days(struct survey *survey, const struct totals_request *request,
				const struct totals *totals);

/* These return NULL if the survey has no such host or signal. */
const struct surveyed_host *survey_find_host(const struct survey *survey, const char *name);
const struct surveyed_signal *survey_find_signal(const struct survey *survey, const char *host,
						 const struct rule *rule, const char *subject);

/* Returns how many seconds of the span the host recorded. */
double survey_seconds_recorded(const struct survey *survey, const char *host,
			       struct time_span span);

/* Returns how many of the signal's episodes are over at that time. */
size_t survey_count_until(const struct surveyed_signal *signal, int64_t time);
