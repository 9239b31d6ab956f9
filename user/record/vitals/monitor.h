/* Reads all vitals on time, and keeps them for the next drain. */
#pragma once

#include "record/options.h"
#include "record/vitals/cgroup_watch.h"

struct monitor;

struct monitor_settings {
	const struct record_options *options;
	struct identities *identities;
	int list_tasks;		 /* the BPF program */
	const char *cgroup_root; /* of the scope, or NULL if that is no cgroup */
};

/* Makes the first readings, which give no points. */
struct monitor *monitor_start(const struct monitor_settings *settings, int64_t wall_offset);
void monitor_stop(struct monitor *monitor);

/* When monitor_poll() next has something to read, on the monotonic clock. */
int64_t monitor_deadline(const struct monitor *monitor);

/* Reads what is due, or everything if this is the last time. */
void monitor_poll(struct monitor *monitor, struct reading_time now, bool is_last);

void monitor_meet_cgroup(struct monitor *monitor, const char *path);
void monitor_note_sample(struct monitor *monitor, uint32_t pid);

/* Hands over the points that have been gathered. */
struct vitals monitor_take(struct monitor *monitor);
