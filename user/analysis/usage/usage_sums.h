/* The state in which usage_compute() gathers. Only usage*.c include this. */
#pragma once

#include "analysis/core/row_filter.h"
#include "analysis/usage/usage_table.h"

struct usage_sum {
	uint32_t labels[LABEL_COUNT]; /* strings */
	uint64_t samples, label_samples;
	uint32_t label_tie; /* a string */
	/* The name that the kernel listed serves unless the labels are of the main thread. */
	uint32_t listed_name;
	bool has_own_name;
	bool has_rows; /* of samples, or of counts alone */
	/* By state. Of a cgroup the kernel gives no states, so all counts as the first. */
	uint64_t accounted_ns[CPU_STATE_COUNT], sampled_ns[CPU_STATE_COUNT];
	bool has_time;
	/* The time for which the kernel's account was read, and the CPU time used in it. */
	uint64_t watched_ns, watched_cpu_ns;
	bool has_wait;
	uint64_t wait_ns, migrations;
	struct level memory, request, limit;
};

/* One cgroup's throttling, in the row of the pod or other owner that it is part of. */
struct throttling {
	uint32_t row;
	uint64_t periods, throttled_periods, throttled_ns;
};

/* A time for which the current file has the kernel's account of a subject. */
struct watched_span {
	struct time_span span;
	bool is_left_to_samples;
};

/* What the current file has of one process, thread or cgroup. */
struct subject {
	uint32_t string;
	bool has_selected_sample, has_other_sample;
	VEC(struct watched_span) watched;
};

struct usage_gatherer {
	const struct table_request *request;
	struct usage_table *table;
	struct profile profile;
	struct row_filter filter;
	VEC(struct usage_sum) sums;
	struct dict throttling_keys;
	VEC(struct throttling) throttlings;

	struct dict subject_names;
	VEC(struct subject) subjects;
};

/* Whether a host's or a CPU's row is of some of its samples, and not of all its time. */
bool usage_is_of_some_samples(const struct table_request *request);

/* The subject's number in the current file. */
uint32_t usage_subject(struct usage_gatherer *gatherer, const char *name, size_t length);
uint32_t usage_row_of(struct usage_gatherer *gatherer, uint32_t subject, int64_t time);
void usage_set_label(struct usage_gatherer *gatherer, uint32_t row, int label, const char *text);
void usage_set_owner(struct usage_gatherer *gatherer, uint32_t row, const char *cgroup);

/* For each file, in this order. */
void usage_sift_samples(struct usage_gatherer *gatherer);
void usage_add_points(struct usage_gatherer *gatherer);
void usage_add_samples(struct usage_gatherer *gatherer);
