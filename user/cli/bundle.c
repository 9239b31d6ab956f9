/* `flamelog bundle` packs a selection and its baseline into one file. */
#include <errno.h>

#include "base/dates/duration.h"
#include "base/log.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/reading.h"
#include "exchange/bundle/extract.h"
#include "view/core/caveats.h"

static const char *const redactions[] = { "names", "all" };

static const char *flag_redact(const char *value, void *target)
{
	return flag_choice(value ?: redactions[0], target);
}

static const char *flag_baseline(const char *value, void *target)
{
	return duration_parse(value, target) ? NULL : "a duration, such as 10m, or 0 for none";
}

static void warn_of_baseline(const struct source_outcome *all, const struct source_outcome *told)
{
	CLEANUP(dict_free) struct dict known = {};

	vec_each(problem, &told->problems)
		dict_add_text(&known, *problem);
	vec_each(problem, &all->problems)
		if (dict_find_text(&known, *problem) == DICT_MISSING)
			log_warning("%s, so the baseline lacks it", *problem);
}

int command_bundle(int argc, char **argv)
{
	struct choice redaction = { redactions, ARRAY_SIZE(redactions) };
	int64_t baseline = DEFAULT_BASELINE;
	const char *path = NULL;
	const struct flag flags[] = {
		{ "output", 'o', "FILE", flag_text, &path, "where to write" },
		{ "baseline", 0, "T", flag_baseline, &baseline,
		  "also take this much from before (default: as long, from 10m to 1h)" },
		{ "redact", 0, "[=all]", flag_redact, &redaction,
		  "hide the names and paths of tenants; with all, their functions too" },
		{},
	};
	struct usage usage = { "bundle",
			       "-o FILE [FLAGS]",
			       "Packs a selection, its vitals and a baseline into one file. Any "
			       "command reads it with --dir FILE.",
			       { { "Flags", flags } } };
	CLEANUP(reading_free) struct reading reading;
	CLEANUP(redactor_free) struct redactor redactor = {};
	CLEANUP(source_outcome_free) struct source_outcome outcome = {};
	autobuf struct buf bytes = {};

	reading_parse(&reading, &usage, argc, argv);
	if (!path)
		usage_error(&usage, "give the bundle's name with -o FILE");
	reading.can_be_idle = !selection_has_filters(&reading.given.selection);
	if (!reading_load(&reading))
		return EXIT_FAILURE;
	redactor.hides_functions = redaction.chosen;

	struct bundle_times times = extract_choose_times(
		reading.given.selection.span, reading.totals.coverage.recorded, baseline);
	int error =
		extract_bundle(&(struct extract_request){ &reading.given.selection, times,
							  redaction.was_given ? &redactor : NULL,
							  reading_show_progress },
			       &bytes, &outcome);

	if (error == SOURCE_FAILED)
		return EXIT_FAILURE;
	warn_of_baseline(&outcome, &reading.totals.coverage.source);
	if (spans_meet(outcome.thinning.left_out, times.selected)) {
		autofree char *thinned =
			span_text(span_overlap(outcome.thinning.left_out, times.selected));

		log_error("a bundle holds minutes, and those within %s have been thinned. Select "
			  "another time, or copy that day's folder",
			  thinned);
		return EXIT_FAILURE;
	}
	if (span_length(outcome.thinning.left_out))
		log_warning("the baseline lacks the minutes that have been thinned");
	if (error) {
		log_error("cannot make the bundle: %s",
			  error == -EFBIG ? "it would pass the limit of 512 MiB. Select less, or "
					    "give a shorter --baseline"
					  : strerror(-error));
		return EXIT_FAILURE;
	}

	FILE *out = output_open(path);

	if (!out)
		return EXIT_FAILURE;
	fwrite(bytes.at, 1, bytes.len, out);
	return output_close(out, path);
}
