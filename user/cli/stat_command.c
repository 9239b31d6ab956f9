#include "cli/stat_command.h"

#include "base/log.h"
#include "cli/flags/flags.h"
#include "cli/output.h"
#include "record/perf/command_counts.h"
#include "view/usage/stat.h"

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
		/* A run that was cut short would distort the mean of the complete ones. */
		if (!repeats.runs || (!counts.exit_status && !counts.was_interrupted))
			repeats_add_run(&repeats, &counters, &counts);
	}
	if (repeats.runs && repeats.runs < request->runs)
		log_warning("stopped after %zu of %u runs: the command %s", repeats.runs,
			    request->runs, counts.was_interrupted ? "was interrupted" : "failed");
	if (repeats.runs)
		(request->json ? repeats_print_json : repeats_print_text)(&repeats, &metadata, out);
	return output_close(out, request->path) ?: counts.exit_status;
}
