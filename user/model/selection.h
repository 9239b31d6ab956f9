/* Which samples a reading command is about. Lists mean "any of", and an empty one means all. */
#pragma once

#include <regex.h>

#include "base/http.h"
#include "model/owners.h"
#include "model/profile.h"

enum cpu_mode {
	MODE_ANY,
	MODE_USER,
	MODE_KERNEL,
	MODE_GUEST,
};

struct selection {
	string_vec dirs;
	struct time_span span;		   /* a slice is in it if its start is */
	string_vec comms, cgroups, hosts;  /* globs */
	string_vec owners[ID_FIELD_COUNT]; /* globs; a name's also match the ID that goes with it */
	string_vec builds;		   /* starts of build IDs, or globs */
	const char *event;		   /* NULL for the newest recording's first */
	string_vec labels;		   /* KEY=GLOB; all must hold */
	u32_vec pids, tids, cpus;
	enum cpu_mode mode;
	bool has_pattern;
	regex_t pattern; /* for any frame's name */
	const char *pattern_text;
	struct http_server clickhouse; /* if it has a URL, in place of the folders */

	/* For "the rest": these hosts and builds are left out, and programs of other names. */
	string_vec other_hosts, other_builds, programs;
};

void selection_free(struct selection *selection);

/* Whether it picks among the samples of a time span at all. */
bool selection_has_filters(const struct selection *selection);

/* By program; by identity; by that or by cgroup; and by all else but the process and thread. */
bool selection_picks_programs(const struct selection *selection);
bool selection_picks_owners(const struct selection *selection);
bool selection_picks_cgroups(const struct selection *selection);
bool selection_picks_samples(const struct selection *selection);

/* For its lists of numbers. */
bool selection_has_number(const u32_vec *numbers, uint32_t wanted);

bool selection_has_cgroup(const struct selection *selection, const struct owners *owners,
			  const char *path);
bool selection_has_file(const struct selection *selection, const struct metadata *metadata);
bool selection_means_event(const struct selection *selection, const struct metadata *metadata);
bool selection_has_task(const struct selection *selection, const struct profile *profile,
			const struct owners *owners, const struct task *task);
bool selection_has_cpu(const struct selection *selection, uint32_t cpu);
bool selection_has_comm(const struct selection *selection, const char *name);

/* Whether its pattern, which it must have, matches. */
bool selection_has_frame(const struct selection *selection, const char *text);

/* Where a stack's samples landed. */
enum cpu_mode stack_mode(const struct profile *profile, uint32_t number);

/* `frame_matches` remembers the pattern's verdict on each frame, from call to call. */
bool selection_has_stack(const struct selection *selection, const struct profile *profile,
			 uint32_t number, u32_vec *frame_matches);
