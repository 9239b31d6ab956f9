/* Which samples a reading command is about. Lists mean "any of", and an empty one means all. */
#pragma once

#include <regex.h>

#include "archive/profile.h"

enum cpu_mode {
	MODE_ANY,
	MODE_USER,
	MODE_KERNEL,
};

struct selection {
	string_vec dirs;
	struct time_span span;		  /* a slice is in it if its start is */
	string_vec comms, cgroups, hosts; /* globs */
	string_vec labels;		  /* KEY=GLOB; all must hold */
	u32_vec pids, tids, cpus;
	enum cpu_mode mode;
	bool has_pattern;
	regex_t pattern; /* for any frame's name */
};

void selection_free(struct selection *selection);

/* Whether it picks among the samples of a time span at all. */
bool selection_has_filters(const struct selection *selection);

bool selection_has_file(const struct selection *selection, const struct summary *summary);
bool selection_has_task(const struct selection *selection, const struct profile *profile,
			const struct task *task);
bool selection_has_cpu(const struct selection *selection, uint32_t cpu);

/* `frame_matches` remembers the pattern's verdict on each frame, from call to call. */
bool selection_has_stack(const struct selection *selection, const struct profile *profile,
			 uint32_t stack, u32_vec *frame_matches);
