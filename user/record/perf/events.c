#include "record/perf/events.h"

#include <bpf/btf.h>
#include <ctype.h>
#include <errno.h>
#include <seccomp.h>
#include <strings.h>

#include "base/log.h"
#include "base/text.h"
#include "record/kernel/btf.h"

#define HARDWARE(name) CLASS_HARDWARE, PERF_TYPE_HARDWARE, PERF_COUNT_HW_##name
#define SOFTWARE(name) CLASS_SOFTWARE, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##name
#define CLOCK(name) CLASS_CLOCK, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##name
#define CACHE_READS(cache, result)          \
	CLASS_HARDWARE, PERF_TYPE_HW_CACHE, \
		PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_RESULT_##result << 16

#define MAX_PRECISION 3
#define SYSCALL_PREFIX "sys_enter_"
#define TRACEPOINT_TYPE_PREFIX "btf_trace_"

static const struct {
	const char *name, *alias;
	enum event_class class;
	uint32_t type;
	uint64_t config;
} known[] = {
	{ "cpu-clock", "", CLOCK(CPU_CLOCK) },
	{ "task-clock", "", CLOCK(TASK_CLOCK) },
	{ "cycles", "cpu-cycles", HARDWARE(CPU_CYCLES) },
	{ "instructions", "", HARDWARE(INSTRUCTIONS) },
	{ "cache-references", "", HARDWARE(CACHE_REFERENCES) },
	{ "cache-misses", "", HARDWARE(CACHE_MISSES) },
	{ "branches", "branch-instructions", HARDWARE(BRANCH_INSTRUCTIONS) },
	{ "branch-misses", "", HARDWARE(BRANCH_MISSES) },
	{ "ref-cycles", "", HARDWARE(REF_CPU_CYCLES) },
	{ "stalled-cycles-frontend", "idle-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND) },
	{ "stalled-cycles-backend", "idle-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND) },
	{ "L1-dcache-loads", "", CACHE_READS(L1D, ACCESS) },
	{ "L1-dcache-load-misses", "", CACHE_READS(L1D, MISS) },
	{ "LLC-loads", "", CACHE_READS(LL, ACCESS) },
	{ "LLC-load-misses", "", CACHE_READS(LL, MISS) },
	{ "dTLB-loads", "", CACHE_READS(DTLB, ACCESS) },
	{ "dTLB-load-misses", "", CACHE_READS(DTLB, MISS) },
	{ "page-faults", "faults", SOFTWARE(PAGE_FAULTS) },
	{ "minor-faults", "", SOFTWARE(PAGE_FAULTS_MIN) },
	{ "major-faults", "", SOFTWARE(PAGE_FAULTS_MAJ) },
	{ "context-switches", "cs", SOFTWARE(CONTEXT_SWITCHES) },
	{ "cpu-migrations", "migrations", SOFTWARE(CPU_MIGRATIONS) },
};

static bool find_generic(const char *name, struct event *event)
{
	for (size_t i = 0; i < ARRAY_SIZE(known) && *name; i++) {
		if (strcasecmp(name, known[i].name) != 0 && strcasecmp(name, known[i].alias) != 0)
			continue;
		*event = (struct event){ .class = known[i].class,
					 .type = known[i].type,
					 .config = known[i].config };
		snprintf(event->name, sizeof(event->name), "%s", known[i].name);
		return true;
	}
	return false;
}

struct event event_named(const char *name)
{
	struct event event = {};

	find_generic(name, &event);
	return event;
}

const char *event_unalias(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(known) && *name; i++)
		if (!strcasecmp(name, known[i].alias))
			return known[i].name;
	return name;
}

event_vec events_generic(void)
{
	event_vec events = {};

	for (size_t i = 0; i < ARRAY_SIZE(known); i++)
		vec_push(&events, event_named(known[i].name));
	return events;
}

/* A raw event, such as "r01c2", is the PMU's own code in hexadecimal. */
static bool find_raw(const char *name, struct event *event)
{
	size_t digits = *name ? strspn(name + 1, "0123456789abcdefABCDEF") : 0;

	if (*name != 'r' || !digits || digits > 16 || name[1 + digits])
		return false;
	*event = (struct event){ .class = CLASS_HARDWARE,
				 .type = PERF_TYPE_RAW,
				 .config = strtoull(name + 1, NULL, 16) };
	snprintf(event->name, sizeof(event->name), "r%lx", event->config);
	return true;
}

/* This, find_tracepoint() and parse_event() return NULL, or else say what is wrong. */
static const char *parse_modifiers(const char *modifiers, struct event *event)
{
	bool user = false, kernel = false;

	for (const char *letter = modifiers; *letter; letter++) {
		user |= *letter == 'u';
		kernel |= *letter == 'k';
		event->precision += *letter == 'p';
		if (!strchr("ukp:", *letter) || event->precision > MAX_PRECISION)
			return "its modifiers can be u (user), k (kernel) and p (precise, up to "
			       "ppp)";
	}
	event->exclude_user = kernel && !user;
	event->exclude_kernel = user && !kernel;

	size_t length = strlen(event->name);

	if (user != kernel || event->precision)
		snprintf(event->name + length, sizeof(event->name) - length, ":%s%.*s",
			 user == kernel ? ""
			 : user		? "u"
					: "k",
			 (int)event->precision, "ppp");
	return NULL;
}

/* These tracepoints fire inside the locks that the sampler itself takes. */
static bool could_deadlock(const char *tracepoint)
{
	static const char *const prefixes[] = {
		"contention_", "lock_",		  "irq_disable",
		"irq_enable",  "preempt_disable", "preempt_enable"
	};

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (starts_with(tracepoint, prefixes[i]))
			return true;
	return false;
}

static bool is_identifier(const char *text)
{
	for (const char *at = text; *at; at++)
		if (!isalnum((unsigned char)*at) && *at != '_' && *at != '-')
			return false;
	return *text;
}

static const char *find_tracepoint(const char *group, const char *name, struct event *event)
{
	*event = (struct event){ .class = CLASS_TRACEPOINT };
	if (!is_identifier(group) || !is_identifier(name) ||
	    (size_t)snprintf(event->name, sizeof(event->name), "%s:%s", group, name) >=
		    sizeof(event->name))
		return "a tracepoint is GROUP:NAME, without wildcards or modifiers";
	if (could_deadlock(name))
		return "sampling it could deadlock the host. For waits on locks, use --locks";
	if (streq(group, "syscalls")) {
		int number = starts_with(name, SYSCALL_PREFIX)
				     ? seccomp_syscall_resolve_name(name + strlen(SYSCALL_PREFIX))
				     : -1;

		if (number < 0)
			return "of this group, only " SYSCALL_PREFIX
			       "NAME can be sampled, with the "
			       "name of a system call";
		event->is_one_syscall = true;
		event->config = number;
		name = "sys_enter";
	}
	snprintf(event->tracepoint, sizeof(event->tracepoint), "%s", name);
	return NULL;
}

static const char *parse_event(const char *text, struct event *event)
{
	autofree char *copy = must_strdup(text);
	char *rest = copy;
	const char *name = strsep(&rest, ":");

	if (find_generic(name, event) || find_raw(name, event))
		return rest ? parse_modifiers(rest, event) : NULL;
	if (rest && strspn(rest, "ukp") < strlen(rest))
		return find_tracepoint(name, rest, event);
	return "there is no such event. `flamelog doctor --events` lists them";
}

int events_parse(const char *flag, const char *list, event_vec *events)
{
	autofree char *copy = must_strdup(list);

	if (!strcasecmp(list, "none"))
		return 0;
	for (char *rest = copy, *name; (name = strsep(&rest, ", {}"));) {
		struct event event;
		const char *problem = *name ? parse_event(name, &event) : NULL;
		bool is_new = *name;

		if (problem)
			return fail(EINVAL, "%s: '%s': %s", flag, name, problem);
		vec_each(chosen, events)
			is_new = is_new && !streq(chosen->name, event.name);
		if (is_new)
			vec_push(events, event);
	}
	return 0;
}

static int compare_names(const void *a, const void *b, void *context)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

name_vec events_list_tracepoints(const char *given_btf)
{
	const char *path = btf_path_for(given_btf);
	struct btf *btf = path && (kernel_has_btf() || !btf_why_unreadable(path))
				  ? btf__parse(path, NULL)
				  : NULL;
	name_vec found = {};

	for (__u32 id = 1; btf && id < btf__type_cnt(btf); id++) {
		const struct btf_type *type = btf__type_by_id(btf, id);
		const char *name = btf__name_by_offset(btf, type->name_off);

		if (btf_is_typedef(type) && starts_with(name, TRACEPOINT_TYPE_PREFIX) &&
		    !could_deadlock(name + strlen(TRACEPOINT_TYPE_PREFIX)))
			vec_push(&found, must_strdup(name + strlen(TRACEPOINT_TYPE_PREFIX)));
	}
	vec_sort(&found, compare_names, NULL);
	btf__free(btf);
	return found;
}
