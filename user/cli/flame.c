/* `flamelog flame` draws a flame graph. */
#include "base/log.h"
#include "cli/commands.h"
#include "cli/flame_output.h"
#include "cli/reading.h"

static const char *const colourings[] = { "kind", "ipc" };

static bool lacks_ipc(const struct totals *totals)
{
	bool lacks = !counter_sums_ipc(&totals->counters);

	if (lacks)
		log_error("--color ipc: IPC is n/a: %s",
			  counter_sums_why_no_ipc(&totals->counters, &totals->coverage.minutes));
	return lacks;
}

int command_flame(int argc, char **argv)
{
	struct choice colouring = { colourings, ARRAY_SIZE(colourings) };
	struct flame_output output;
	const struct flag flags[] = {
		{ "output", 'o', "FILE", flag_text, &output.path,
		  "where to write (default: flame.svg, or a pipe)" },
		{ "color", 0, "BY", flag_choice, &colouring,
		  "kind (default), or ipc to show stalled code in red" },
		{},
	};
	struct usage usage = {
		"flame",
		"-o FILE [FLAGS]",
		"Draws a flame graph as one SVG or HTML file. In a browser, click to "
		"zoom and press / to search.",
		{ { "Flags", flags }, { "Picture", output.flags } }
	};
	CLEANUP(reading_free) struct reading reading;

	flame_output_init(&output, "Flame graph");
	reading_parse(&reading, &usage, argc, argv);
	flame_output_check(&output, &usage);
	if (colouring.chosen && reading.given.selection.time != TIME_CPU)
		usage_error(&usage, "--color ipc goes with --time cpu");

	autofree char *usual_path =
		must_asprintf("flame.%s", output.format.names[output.format.chosen]);

	if (!output.path && isatty(STDOUT_FILENO))
		output.path = usual_path;
	reading.with_counters = colouring.chosen;
	if (!reading_load(&reading) || (colouring.chosen && lacks_ipc(&reading.totals)))
		return EXIT_FAILURE;
	return flame_output_write(&output,
				  &(struct flame){ &reading.totals, .weight = reading.weight,
						   .by_ipc = colouring.chosen });
}
