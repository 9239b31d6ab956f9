/*
 * A selection says which samples a reading command is about: a source, a time and some filters. A
 * sample must pass every filter. It passes a list if it matches any entry, or if the list is empty.
 */
#pragma once

#include <regex.h>

#include "base/http.h"
#include "model/owners.h"
#include "model/waits.h"

enum cpu_mode {
	MODE_ANY,
	MODE_USER,
	MODE_KERNEL,
	MODE_GUEST,
};

/* Which of a thread's time counts. See model/waits.h for the difference of blocked and idle. */
enum time_kind {
	TIME_CPU,
	TIME_WAIT, /* blocked */
	TIME_WALL, /* running, blocked, and idle between spells of work */
	TIME_KIND_COUNT,
};

extern const char *const time_kind_names[TIME_KIND_COUNT];

struct selection {
	string_vec dirs;
	/* A slice of samples is selected if its start lies in this span. */
	struct time_span span;
	string_vec comms, cgroups, hosts; /* globs */
	/* Globs. A pod, a container or a virtual machine also matches by its ID. */
	string_vec owners[ID_FIELD_COUNT];
	string_vec builds; /* prefixes of build IDs, or globs */
	const char *event; /* NULL for the newest recording's first event */
	string_vec labels; /* each is KEY=GLOB, and all must match */
	u32_vec pids, tids, cpus;
	enum cpu_mode mode;
	enum time_kind time;
	bool with_idle; /* adds all idle time to TIME_WAIT or TIME_WALL */
	bool has_pattern;
	regex_t pattern; /* at least one frame's name must match it */
	const char *pattern_text;
	struct http_server clickhouse; /* if it has a URL, it is read in place of `dirs` */

	/*
	 * These serve a comparison with "the rest". The hosts and builds in the first two are left
	 * out. If `programs` has entries, only the programs of those names are selected.
	 */
	string_vec other_hosts, other_builds, programs;
};

void selection_free(struct selection *selection);

/* Returns whether it has any filter besides the time and the event. */
bool selection_has_filters(const struct selection *selection);

/* Returns whether it has a filter that may choose only some of a file's rows. */
bool selection_picks_rows(const struct selection *selection);

/* Returns whether it filters by build or by program. */
bool selection_picks_programs(const struct selection *selection);

/* Returns whether it filters by unit, pod, container or another field of the owner. */
bool selection_picks_owners(const struct selection *selection);

/* Returns whether it filters by cgroup or by owner. */
bool selection_picks_cgroups(const struct selection *selection);

/* Returns whether it filters by thread name, program, CPU, mode or frame. */
bool selection_picks_samples(const struct selection *selection);

/* Returns whether a number passes one of the selection's lists, such as `pids`. */
bool selection_has_number(const u32_vec *numbers, uint32_t wanted);

/* Returns whether the cgroup passes the filters by cgroup and by owner. */
bool selection_has_cgroup(const struct selection *selection, const struct owners *owners,
			  const char *path);

/* Returns whether a file's minute, host and labels are selected. Its event is not checked. */
bool selection_has_file(const struct selection *selection, const struct metadata *metadata);

/* Returns whether the file holds the event that the selection asks for. */
bool selection_means_event(const struct selection *selection, const struct metadata *metadata);

/* Returns whether the file holds waits of the kind that the selection asks for. */
bool selection_means_waits(const struct selection *selection, const struct metadata *metadata);

/* Returns the selection's time, in whole minutes if it takes in parked threads. */
struct time_span selection_served_span(const struct selection *selection);

/* Returns whether the task passes the filters by program, PID, thread ID, cgroup and owner. */
bool selection_has_task(const struct selection *selection, const struct profile *profile,
			const struct owners *owners, const struct task *task);
bool selection_has_cpu(const struct selection *selection, uint32_t cpu);
bool selection_has_comm(const struct selection *selection, const char *name);

/* Returns whether the frame's text matches the pattern. The selection must have a pattern. */
bool selection_has_frame(const struct selection *selection, const char *text);

/* Returns the mode that the CPU was in, judged by the stack's leaf. */
enum cpu_mode stack_mode(const struct profile *profile, uint32_t number);

/*
 * Returns whether the stack passes the filters by thread name, mode, time and pattern.
 * `frame_matches` caches the result for each frame. Start it empty, and use it with one profile
 * only.
 */
bool selection_has_stack(const struct selection *selection, const struct profile *profile,
			 uint32_t number, u32_vec *frame_matches);
