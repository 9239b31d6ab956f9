/*
 * Reads the vitals of the host, its processes and its cgroups, each group on its own schedule, and
 * keeps the points until the next drain.
 */
#pragma once

#include "record/options.h"
#include "record/vitals/cgroup_watch.h"

struct monitor;

struct monitor_settings {
	const struct record_options *options;
	struct identities *identities;
	int list_tasks;		 /* the descriptor of that BPF program */
	const char *cgroup_root; /* what target_cgroup_root() gives */
};

/* Makes the first readings, which later ones are compared with. What cannot be read is left out. */
struct monitor *monitor_start(const struct monitor_settings *settings, int64_t wall_offset);

/* NULL is allowed. */
void monitor_stop(struct monitor *monitor);

/* Returns when monitor_poll() next has something to read, on the monotonic clock. */
int64_t monitor_deadline(const struct monitor *monitor);

/* Reads what is due, or everything if this is the last time. */
void monitor_poll(struct monitor *monitor, struct reading_time now, bool is_last);

/* These say that a cgroup or a process was sampled, so that its vitals are recorded. */
void monitor_meet_cgroup(struct monitor *monitor, const char *path);
void monitor_note_sample(struct monitor *monitor, uint32_t pid);

/* Returns the points that were gathered since the last call. The caller frees them. */
struct vitals monitor_take(struct monitor *monitor);
