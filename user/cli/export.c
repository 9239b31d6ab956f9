#include "cli/commands.h"
#include "cli/reading.h"
#include "view/folded_text.h"

static const char *flag_format(const char *value, void *target)
{
	return strcasecmp(value, "folded") ? "a known format: folded" : NULL;
}

int command_export(int argc, char **argv)
{
	const char *path = NULL;
	const struct flag flags[] = {
		{ "output", 'o', "FILE", flag_text, &path,
		  "where to write (default: standard output)" },
		{ "format", 0, "FORMAT", flag_format, NULL, "folded" },
		{},
	};
	struct usage usage = { "export",
			       "[FLAGS]",
			       "Prints one line for each stack: its frames from root to leaf, then "
			       "its CPU nanoseconds,\nor its count of the event that was sampled.",
			       { { "Flags", flags } } };
	CLEANUP(reading_free) struct reading reading;

	reading_parse(&reading, &usage, argc, argv);

	FILE *out = reading_load(&reading) ? output_open(path) : NULL;

	if (!out)
		return EXIT_FAILURE;

	autovec folded_vec lines = folded_compute(&reading.totals);

	folded_print(&reading.totals.profile, &lines, out);
	return output_close(out, path);
}
