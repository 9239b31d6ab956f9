/*
 * The working state of usage_compute(), which only the usage*.c files share. A "subject" is what a
 * row is about: a host, a CPU, a process, a thread or a cgroup.
 */
#pragma once

#include "analysis/core/row_filter.h"
#include "analysis/usage/usage_table.h"

/* The running sums of one row of the table. */
struct usage_sum {
	uint32_t labels[LABEL_COUNT]; /* These are numbers for periods_string(). */
	uint64_t samples, label_samples;
	uint32_t label_tie; /* A string that breaks ties between equally common labels. */
	/*
	 * The name that the kernel listed. It is used unless the labels came from the main thread.
	 */
	uint32_t listed_name;
	int64_t listed_until;
	bool has_own_name;
	bool has_rows; /* It has rows, which may have counts and no samples. */
	/*
	 * These are indexed by CPU state. A cgroup's time has no states, and counts as the first.
	 */
	uint64_t accounted_ns[CPU_STATE_COUNT], sampled_ns[CPU_STATE_COUNT];
	bool has_time;
	/* The time that the kernel's accounting covers, and the CPU time that was used in it. */
	uint64_t watched_ns, watched_cpu_ns;
	bool is_partly_selected; /* Filters pick among its samples. */
	bool has_wait;
	uint64_t wait_ns, migrations;
	uint64_t running_ns, waited_ns[WAIT_STATE_COUNT]; /* Only with waits. */
	struct level memory, request, limit;
};

/* The throttling of one cgroup. `row` is that of the pod or other owner that it belongs to. */
struct throttling {
	uint32_t row;
	uint64_t periods, throttled_periods, throttled_ns;
};

/* A time for which the current file has the kernel's accounting of a subject. */
struct watched_span {
	struct time_span span;
	bool is_left_to_samples;
};

/* What the current file holds about one subject. */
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
	/* The samples that each row of the table has under each task and thread name. */
	struct dict vote_keys;
	u64_vec votes;

	struct dict subject_names;
	VEC(struct subject) subjects;
};

/* Returns whether filters narrow a host's or a CPU's row, so that only samples can fill it. */
bool usage_is_of_some_samples(const struct table_request *request);

/* Returns the subject's number in the current file, and adds it if it is new. */
uint32_t usage_subject(struct usage_gatherer *gatherer, const char *name, size_t length);

/* Returns the number of the subject's row at that time, and adds it if it is new. */
uint32_t usage_row_of(struct usage_gatherer *gatherer, uint32_t subject, int64_t time);

/* Sets one of a row's labels, unless the text is NULL or empty. */
void usage_set_label(struct usage_gatherer *gatherer, uint32_t row, int label, const char *text);

/* Labels a row with the cgroup, and with the unit, pod and so on that own it. */
void usage_set_owner(struct usage_gatherer *gatherer, uint32_t row, const char *cgroup);

/*
 * Call these in order for each file. The first notes which subjects have selected samples, the
 * second adds the kernel's accounting, and the third adds the samples where that is missing.
 */
void usage_sift_samples(struct usage_gatherer *gatherer);
void usage_add_points(struct usage_gatherer *gatherer);
void usage_add_samples(struct usage_gatherer *gatherer);
