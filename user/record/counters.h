/* The perf events that can be counted beside the samples, by perf's names. */
#pragma once

#include <linux/perf_event.h>

#include "base/vec.h"

struct counter {
	const char *name, *alias;
	uint32_t type;
	uint64_t config;
};

typedef VEC(const struct counter *) counter_vec;

const struct counter *counter_find(const char *name);

/* Opens an event for all tasks on one CPU. Returns a descriptor or a negative errno. */
int perf_open(struct perf_event_attr *attributes, unsigned cpu);
int counter_open(const struct counter *counter, unsigned cpu);

/* 0 if this host can count it. */
int counter_probe(const struct counter *counter);

/* Reads a list such as "cycles,page-faults", or "none". Logs errors. */
int counters_parse(const char *list, counter_vec *counters);

/* The same, or the defaults for NULL, less those that this host cannot count. */
int counters_choose(const char *list, counter_vec *counters);
