/* Chooses the events that are counted, and opens them so that a ratio's two run together. */
#pragma once

#include "record/perf/pmu.h"

/* Reads a list of at most `limit` events that can be counted. Logs errors, naming the flag. */
int counters_parse(const char *flag, const char *list, size_t limit, event_vec *counters);

/*
 * The counters of that list, or the defaults for NULL, less those that this host
 * cannot count. Those go into the metadata with their reasons.
 */
int counters_choose(const char *list, event_vec *counters, struct metadata *metadata);

/* A sum of enum counter_source, or 0 if the kernel keeps no such count for each thread. */
uint8_t counter_source(const struct event *counter);

/*
 * Opens each counter, with the flags of `settings`, into `fds`. One that does not
 * open gets a negative errno.
 */
void counters_open(const event_vec *counters, const struct perf_event_attr *settings,
		   struct perf_target target, int *fds);
