/* `flamelog annotate` shows the samples on each instruction of a function. */
#include "base/log.h"
#include "cli/commands.h"
#include "cli/reading.h"
#include "view/annotate/listing.h"

int command_annotate(int argc, char **argv)
{
	const char *binary = NULL;
	bool json = false, ignored;
	const struct flag flags[] = {
		{ "binary", 0, "FILE", flag_text, &binary,
		  "a copy of the recorded program or library" },
		{ "json", 0, NULL, flag_true, &json, "print JSON" },
		{ "stdio", 0, NULL, flag_true, &ignored, NULL },
		{},
	};
	struct usage usage = { "annotate",
			       "FUNCTION [FLAGS]",
			       "Disassembles a function, with the samples that landed on each "
			       "instruction.",
			       { { "Flags", flags } },
			       .takes_operands = true };
	CLEANUP(reading_free) struct reading reading;
	char **names = reading_parse(&reading, &usage, argc, argv);

	if (!names[0] || names[1])
		usage_error(&usage, "name one function, as `flamelog report` lists it");
	if (reading.given.selection.time != TIME_CPU)
		usage_error(&usage, "annotate goes with --time cpu, since a waiting thread runs no "
				    "instruction");

	CLEANUP(hot_code_free) struct hot_code code;
	CLEANUP(listing_free) struct listing listing = {};

	hot_code_init(&code, names[0]);
	reading.observer = &code.observer;
	if (!reading_load(&reading))
		return EXIT_FAILURE;
	if (!hot_code_finish(&code, &reading.totals)) {
		log_error("no selected sample landed in a function '%s'. `flamelog report` lists "
			  "those that have self time",
			  names[0]);
		return EXIT_FAILURE;
	}
	if (code.other_samples)
		log_info("%lu more samples are in other functions or builds that match. Choose "
			 "with --build or --comm",
			 code.other_samples);
	listing_compute(&code, binary, &listing);
	if (listing.problem) {
		log_error("%s", listing.problem);
		return EXIT_FAILURE;
	}
	if (json)
		listing_print_json(&code, &listing, &reading.totals.coverage, stdout);
	else
		listing_print_text(&code, &listing, stdout);
	return EXIT_SUCCESS;
}
