/* The events that can be sampled or counted, under the names that perf gives them. */
#pragma once

#include <linux/perf_event.h>

#include "base/io.h"
#include "model/metadata.h"

enum event_class {
	CLASS_CLOCK,
	CLASS_HARDWARE,
	CLASS_SOFTWARE,
	CLASS_TRACEPOINT,
};

struct event {
	char name[EVENT_NAME_SIZE]; /* in its standard spelling, with its modifiers */
	enum event_class class;
	/* These are as in struct perf_event_attr, where `precision` is precise_ip. */
	uint32_t type;
	uint64_t config;
	bool exclude_user, exclude_kernel;
	unsigned precision;

	char tracepoint[EVENT_NAME_SIZE]; /* the raw tracepoint to attach to, without its group */
	/* Set for syscalls:sys_enter_NAME. `config` is then the system call's number. */
	bool is_one_syscall;
};

typedef VEC(struct event) event_vec;

/*
 * Appends the events in a list such as "cycles:u,sched:sched_switch", or "none", except for those
 * that are there already. Returns 0, or logs an error that names the flag and returns -EINVAL.
 */
int events_parse(const char *flag, const char *list, event_vec *events);

/* Returns the generic event of that name, which must be one of those of events_generic(). */
struct event event_named(const char *name);

/*
 * Returns the standard name for an alias, as "context-switches" for "cs". Other text is unchanged.
 */
const char *event_unalias(const char *name);

/* Returns every event but tracepoints and raw codes. The caller frees the array. */
event_vec events_generic(void);

/*
 * Returns the sorted names of the tracepoints that can be sampled, leaving out those of modules.
 * The caller frees them with name_vec_free().
 */
name_vec events_list_tracepoints(const char *given_btf);
