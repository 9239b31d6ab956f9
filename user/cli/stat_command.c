#include "cli/stat_command.h"

#include "base/log.h"
#include "cli/reading.h"
#include "record/perf/command_counts.h"
#include "view/usage/stat.h"

static void add_time(struct repeats *repeats, const char *name, int64_t nanoseconds)
{
	struct measure *measure = repeats_measure(repeats, name);

	measure->is_time = true;
	vec_push(&measure->values, (double)nanoseconds);
}

static void add_run(struct repeats *repeats, const event_vec *counters,
		    const struct command_counts *counts)
{
	add_time(repeats, "elapsed", counts->elapsed_ns);
	add_time(repeats, "user", counts->user_ns);
	add_time(repeats, "sys", counts->system_ns);
	vec_each(counter, counters) {
		struct perf_reading reading = counts->counters[counter - counters->at];
		struct measure *measure = repeats_measure(repeats, counter->name);

		measure->is_time = counter->class == CLASS_CLOCK;
		measure->enabled_ns += reading.enabled_ns;
		measure->running_ns += reading.running_ns;
		if (reading.running_ns)
			vec_push(&measure->values, (double)perf_scaled(reading.count, reading));
	}
	repeats_end_run(repeats);
}

int stat_command(const struct stat_command *request)
{
	CLEANUP(metadata_free) struct metadata metadata = {};
	CLEANUP(repeats_free) struct repeats repeats = {};
	struct command_counts counts = {};
	autovec event_vec counters = {};

	if (command_counters_choose(request->events, &counters, &metadata))
		return EXIT_USAGE;

	FILE *out = output_open(request->path);

	if (!out)
		return EXIT_FAILURE;
	while (repeats.runs < request->runs && !counts.exit_status && !counts.was_interrupted &&
	       !command_count(request->command, &counters, &counts)) {
		/* A run that was cut short would spoil the whole ones' mean. */
		if (!repeats.runs || (!counts.exit_status && !counts.was_interrupted))
			add_run(&repeats, &counters, &counts);
	}
	if (repeats.runs && repeats.runs < request->runs)
		log_warning("stopped after %zu of %u runs: the command %s", repeats.runs,
			    request->runs, counts.was_interrupted ? "was interrupted" : "failed");
	if (repeats.runs)
		(request->json ? repeats_print_json : repeats_print_text)(&repeats, &metadata, out);
	return output_close(out, request->path) ?: counts.exit_status;
}
