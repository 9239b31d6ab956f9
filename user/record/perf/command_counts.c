#include "record/perf/command_counts.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/dict.h"
#include "base/log.h"
#include "base/text.h"
#include "record/host/target.h"
#include "record/perf/counters.h"

#define DEFAULT_COUNTERS                                                                       \
	"task-clock,context-switches,cpu-migrations,page-faults,cycles,instructions,branches," \
	"branch-misses,cache-references,cache-misses"

/* A user who may not count in the kernel may often still count in user space, as with :u. */
static bool narrow_to_user_code(struct event *counter)
{
	autofree char *name = must_asprintf("%s:u", counter->name);
	autovec event_vec narrowed = {};

	if (strchr(counter->name, ':') || events_parse("-e", name, &narrowed) ||
	    pmu_why_not_counted(narrowed.at))
		return false;
	*counter = *narrowed.at;
	return true;
}

int command_counters_choose(const char *list, event_vec *counters, struct metadata *metadata)
{
	autovec event_vec wanted = {};
	int error = counters_parse("-e", list ?: DEFAULT_COUNTERS, MAX_COMMAND_COUNTERS, &wanted);

	if (error)
		return error;
	vec_each(counter, &wanted) {
		const char *why_not = pmu_why_not_counted(counter);
		/* These happen only in the kernel, so with :u they would read 0. */
		bool needs_kernel = streq(counter->name, "context-switches") ||
				    streq(counter->name, "cpu-migrations");

		if (!why_not || (!needs_kernel && narrow_to_user_code(counter)))
			vec_push(counters, *counter);
		else
			metadata_add_uncounted(metadata, counter->name, why_not);
	}
	return 0;
}

struct open_counters {
	int fds[MAX_COMMAND_COUNTERS];
};

typedef VEC(struct open_counters) open_counters_vec;

/*
 * Opens the counters on this process, disabled. The command inherits them, and its exec enables
 * them. A hybrid CPU needs one set for each kind of core.
 */
static open_counters_vec open_sets(const event_vec *counters)
{
	const struct perf_event_attr settings = { .disabled = true,
						  .inherit = true,
						  .enable_on_exec = true };
	autovec u32_vec types = pmu_core_types("");
	CLEANUP(dict_free) struct dict kinds = {};
	open_counters_vec sets = {};

	if (!types.len)
		vec_push(&types, 0);
	vec_each(type, &types) {
		struct perf_target target = { .cpu = -1, .leader = -1, .pmu = *type };

		if ((*type || types.len == 1) && dict_add(&kinds, type, sizeof(*type)) == sets.len)
			counters_open(counters, &settings, target, 0,
				      vec_grow_to(&sets, sets.len)->fds);
	}
	return sets;
}

/* All sets are enabled for the same time, but each runs only while on its own kind of core. */
static void read_and_close(const event_vec *counters, open_counters_vec *sets,
			   struct perf_reading *totals)
{
	vec_each(set, sets) {
		for (size_t i = 0; i < counters->len; i++) {
			struct perf_reading reading = perf_read(set->fds[i]);

			close_at(&set->fds[i]);
			if (set != sets->at && counters->at[i].class != CLASS_HARDWARE)
				continue;
			totals[i].count += reading.count;
			totals[i].running_ns += reading.running_ns;
			totals[i].enabled_ns = MAX(totals[i].enabled_ns, reading.enabled_ns);
		}
	}
}

static int64_t nanoseconds(struct timeval time)
{
	return time.tv_sec * SECOND + time.tv_usec * 1000;
}

static volatile sig_atomic_t was_interrupted;

/*
 * Ctrl-C should end the command, and leave this process to print the counts. SIG_IGN would not do,
 * since the command would inherit it.
 */
static void note_interrupt(int signal)
{
	was_interrupted = true;
}

int command_count(char **command, const event_vec *counters, struct command_counts *counts)
{
	autovec open_counters_vec sets = open_sets(counters);
	int64_t start = monotonic_now();
	struct rusage usage = {};
	int status = 0;
	pid_t child;

	signal(SIGINT, note_interrupt);

	int error = posix_spawnp(&child, command[0], NULL, NULL, command, environ);

	if (!error)
		TEMP_FAILURE_RETRY(wait4(child, &status, 0, &usage));
	*counts = (struct command_counts){
		.elapsed_ns = monotonic_now() - start,
		.exit_status = error ? exit_status_of_failed_start(error) : exit_status_of(status),
		.was_interrupted = was_interrupted,
		.user_ns = nanoseconds(usage.ru_utime),
		.system_ns = nanoseconds(usage.ru_stime),
	};
	read_and_close(counters, &sets, counts->counters);
	return error ? fail(error, "cannot run %s: %s", command[0], strerror(error)) : 0;
}
