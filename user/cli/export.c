/* `flamelog export` writes a selection in one of the formats of exchange/export. */
#include "base/log.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/reading.h"
#include "exchange/export/table.h"

static const struct export_format *format_of_path(const char *path)
{
	for (size_t i = 0; i < export_format_count; i++) {
		const char *const *extensions = export_formats[i]->extensions;

		for (size_t j = 0; j < MAX_FORMAT_EXTENSIONS && extensions[j]; j++)
			if (output_has_extension(path, extensions[j]))
				return export_formats[i];
	}
	return export_formats[0];
}

char *export_format_titles(void)
{
	autovec string_vec titles = {};

	for (size_t i = 0; i < export_format_count; i++)
		vec_push(&titles, export_formats[i]->title);
	return choices_text(titles.at, titles.len);
}

int command_export(int argc, char **argv)
{
	autofree const char **names = must_calloc(export_format_count, sizeof(*names));

	for (size_t i = 0; i < export_format_count; i++)
		names[i] = export_formats[i]->name;

	struct choice given = { names, export_format_count };
	autofree char *choices = choices_text(names, export_format_count);
	autofree char *format_help =
		must_asprintf("%s (default: by the file's name, else %s)", choices, names[0]);
	const char *path = NULL;
	const struct flag flags[] = {
		{ "output", 'o', "FILE", flag_text, &path,
		  "where to write (default: standard output)" },
		{ "format", 0, "FORMAT", flag_choice, &given, format_help },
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

	const struct export_format *format =
		given.was_given ? export_formats[given.chosen] : format_of_path(path);

	if (format->is_binary && !path && isatty(STDOUT_FILENO))
		usage_error(&usage, "%s is not text: give -o FILE, or a pipe", format->name);
	reading.observer = format->needs_labels ? &sums.observer : NULL;

	FILE *out = reading_load(&reading) ? output_open(path) : NULL;

	if (!out)
		return EXIT_FAILURE;

	const struct export_input input = { &reading.given.selection, reading.weight,
					    &reading.totals, &sums };

	if (format->write(&input, out))
		return EXIT_FAILURE;
	return output_close(out, path);
}
