#include "record/counters.h"

#include <errno.h>
#include <sched.h>
#include <strings.h>
#include <sys/syscall.h>

#include "base/buf.h"
#include "base/log.h"
#include "bpf/shared.h"

#define HARDWARE(name) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##name
#define SOFTWARE(name) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##name
#define CACHE_READS(cache, result) \
	PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_RESULT_##result << 16

static const struct counter known[] = {
	{ "cycles", "cpu-cycles", HARDWARE(CPU_CYCLES) },
	{ "instructions", "", HARDWARE(INSTRUCTIONS) },
	{ "cache-references", "", HARDWARE(CACHE_REFERENCES) },
	{ "cache-misses", "", HARDWARE(CACHE_MISSES) },
	{ "branches", "branch-instructions", HARDWARE(BRANCH_INSTRUCTIONS) },
	{ "branch-misses", "", HARDWARE(BRANCH_MISSES) },
	{ "ref-cycles", "", HARDWARE(REF_CPU_CYCLES) },
	{ "stalled-cycles-frontend", "", HARDWARE(STALLED_CYCLES_FRONTEND) },
	{ "stalled-cycles-backend", "", HARDWARE(STALLED_CYCLES_BACKEND) },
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

const struct counter *counter_find(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(known) && *name; i++)
		if (!strcasecmp(name, known[i].name) || !strcasecmp(name, known[i].alias))
			return &known[i];
	return NULL;
}

int perf_open(struct perf_event_attr *attributes, unsigned cpu)
{
	attributes->size = sizeof(*attributes);

	long fd = syscall(SYS_perf_event_open, attributes, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC);

	return fd < 0 ? -errno : (int)fd;
}

int counter_open(const struct counter *counter, unsigned cpu)
{
	struct perf_event_attr attributes = {
		.type = counter->type,
		.config = counter->config,
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
	};

	return perf_open(&attributes, cpu);
}

int counter_probe(const struct counter *counter)
{
	autoclose int fd = counter_open(counter, sched_getcpu());

	return MIN(fd, 0);
}

static int refuse_name(const char *name)
{
	autobuf struct buf names = {};

	for (size_t i = 0; i < ARRAY_SIZE(known); i++)
		buf_printf(&names, "%s, ", known[i].name);
	return fail(EINVAL, "--counters: there is no counter '%s'. Choose from %sor none", name,
		    names.at);
}

int counters_parse(const char *list, counter_vec *counters)
{
	autofree char *copy = must_strdup(list);

	if (!strcasecmp(list, "none"))
		return 0;
	for (char *rest = copy, *name; (name = strsep(&rest, ", "));) {
		const struct counter *counter = counter_find(name);
		bool is_new = *name;

		if (*name && !counter)
			return refuse_name(name);
		vec_each(chosen, counters)
			is_new &= *chosen != counter;
		if (is_new)
			vec_push(counters, counter);
	}
	return counters->len > MAX_COUNTERS
		       ? fail(E2BIG, "--counters takes at most %d counters", MAX_COUNTERS)
		       : 0;
}

int counters_choose(const char *list, counter_vec *counters)
{
	autovec counter_vec wanted = {};
	int error =
		counters_parse(list ?: "cycles,instructions,cache-misses,branch-misses", &wanted);

	if (error)
		return error;
	vec_each(counter, &wanted) {
		if (!counter_probe(*counter))
			vec_push(counters, *counter);
		else if (list)
			log_warning("this host cannot count %s, so it is left out. See `flamelog "
				    "doctor`",
				    (*counter)->name);
	}
	return list || counters->len ? 0
				     : counters_choose("page-faults,context-switches", counters);
}
