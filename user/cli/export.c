#include "base/log.h"
#include "cli/commands.h"
#include "cli/reading.h"
#include "exchange/export/csv.h"
#include "exchange/export/folded_text.h"
#include "exchange/export/pprof.h"

enum export_format {
	FORMAT_FOLDED,
	FORMAT_PPROF,
	FORMAT_CSV,
};

static const char *const formats[] = { "folded", "pprof", "csv" };

static enum export_format format_of(const char *path)
{
	if (output_has_extension(path, ".pb.gz") || output_has_extension(path, ".pprof"))
		return FORMAT_PPROF;
	return output_has_extension(path, ".csv") ? FORMAT_CSV : FORMAT_FOLDED;
}

static void write_folded(const struct reading *reading, FILE *out)
{
	autovec folded_vec lines = folded_compute(&reading->totals);

	folded_print(&reading->totals.profile, &lines, out);
}

/* The first reading gave the columns. Rows can be too many to hold, so a second prints them. */
static void write_csv(const struct reading *reading, FILE *out)
{
	CLEANUP(totals_free) struct totals again;
	struct csv_printer printer;

	csv_start(&printer, &reading->totals.counter_names, out);
	totals_compute(&(struct totals_request){ &reading->given.selection, reading->weight,
						 .observer = &printer.observer },
		       &again);
}

int command_export(int argc, char **argv)
{
	struct choice given = { formats, ARRAY_SIZE(formats) };
	const char *path = NULL;
	const struct flag flags[] = {
		{ "output", 'o', "FILE", flag_text, &path,
		  "where to write (default: standard output)" },
		{ "format", 0, "FORMAT", flag_choice, &given,
		  "folded, pprof or csv (default: by the file's name, else folded)" },
		{},
	};
	struct usage usage = {
		"export",
		"[FLAGS]",
		"Writes the samples for other tools. A folded line is a stack from root "
		"to leaf, and then\nits CPU nanoseconds, or its count of the event "
		"that was sampled.",
		{ { "Flags", flags } }
	};
	CLEANUP(reading_free) struct reading reading;
	CLEANUP(labelled_sums_free) struct labelled_sums sums;

	reading_parse(&reading, &usage, argc, argv);
	labelled_sums_init(&sums);

	enum export_format format = given.was_given ? given.chosen : format_of(path);

	if (format == FORMAT_PPROF && !path && isatty(STDOUT_FILENO))
		usage_error(&usage, "pprof is not text: give -o FILE, or a pipe");
	reading.observer = format == FORMAT_PPROF ? &sums.observer : NULL;

	FILE *out = reading_load(&reading) ? output_open(path) : NULL;

	if (!out)
		return EXIT_FAILURE;
	if (format != FORMAT_PPROF) {
		(format == FORMAT_CSV ? write_csv : write_folded)(&reading, out);
	} else if (!pprof_write(&sums, &reading.totals, reading.weight, out)) {
		log_error("the profile is too large for pprof. Select less");
		return EXIT_FAILURE;
	}
	return output_close(out, path);
}
