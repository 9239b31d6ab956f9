/* The events that can be sampled or counted, by perf's names. */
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
	char name[EVENT_NAME_SIZE]; /* in one spelling, with its modifiers */
	enum event_class class;
	uint32_t type;
	uint64_t config;
	bool exclude_user, exclude_kernel;
	unsigned precision;

	char tracepoint[EVENT_NAME_SIZE]; /* the raw one */
	bool is_one_syscall;		  /* whose number is `config` */
};

typedef VEC(struct event) event_vec;

/* Reads a list such as "cycles:u,sched:sched_switch", or "none". Logs errors, naming the flag. */
int events_parse(const char *flag, const char *list, event_vec *events);

/* The name must be one of events_generic()'s. */
struct event event_named(const char *name);

/* "context-switches" for "cs". Any other text is returned as it is. */
const char *event_unalias(const char *name);

/* Every event that has a name of its own. */
event_vec events_generic(void);

/* The names of the running kernel's own tracepoints that can be sampled, in order. */
name_vec events_list_tracepoints(void);
