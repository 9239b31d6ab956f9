#include "view/diff.h"

#include "base/log.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/flame_output.h"
#include "cli/reading.h"
#include "query/lifetimes.h"

#define DEFAULT_ROWS 40
#define DEFAULT_WINDOW (10 * MINUTE)
#define UNSET UINT32_MAX

enum normalization {
	BY_TIME,
	BY_REPLICA,
	BY_SHARE,
};

static const char *const normalizations[] = { "time", "replica", "share" };

struct diff_flags {
	int64_t at;
	string_vec selectors[SIDE_COUNT];
	struct choice normalization;
	struct flame_output output;
	uint32_t limit;
	bool by_total, shows_noise, json;
};

static void free_flags(struct diff_flags *flags)
{
	vec_free(&flags->selectors[SIDE_BASE]);
	vec_free(&flags->selectors[SIDE_NEW]);
}

/* Each side parses the whole command line, and then its own selectors. */
static void parse(struct diff_flags *given, struct reading *reading, enum side side, int argc,
		  char **argv)
{
	const struct flag flags[] = {
		{ "at", 0, "TIME", flag_time, &given->at,
		  "compare the --window before this time with the one after (default 10m)" },
		{ "base", 0, "KEY=VALUE", flag_text_list, &given->selectors[SIDE_BASE],
		  "any flag of the selection, for the first side; may be repeated" },
		{ "new", 0, "KEY=VALUE", flag_text_list, &given->selectors[SIDE_NEW],
		  "the same for the second side" },
		{ "normalize", 0, "BY", flag_choice, &given->normalization,
		  "time (default), replica or share" },
		{ "children", 0, NULL, flag_true, &given->by_total,
		  "compare total time, not self time" },
		{ "all", 0, NULL, flag_true, &given->shows_noise,
		  "also list changes within sampling noise" },
		{ "limit", 0, "N", flag_count, &given->limit,
		  "show at most N rows; 0 for all (default 40)" },
		{ "json", 0, NULL, flag_true, &given->json, "print JSON" },
		{ "output", 'o', "FILE", flag_text, &given->output.path,
		  "draw a red and blue flame graph, as SVG or HTML" },
		{},
	};
	struct usage usage = { "diff",
			       "--at TIME | --base KEY=VALUE --new KEY=VALUE [FLAGS]",
			       "Lists the functions that take more or less CPU on one side than on "
			       "the other.",
			       { { "Flags", flags }, { "Picture", given->output.flags } } };
	struct selection_flags *selected = &reading->given;

	free_flags(given);
	*given = (struct diff_flags){
		.normalization = { normalizations, ARRAY_SIZE(normalizations) }, .limit = UNSET
	};
	flame_output_init(&given->output, "What changed");
	reading_add_flags(reading, &usage);
	flags_parse(&usage, argc, argv);
	flame_output_check(&given->output, &usage);
	if (!given->at && !given->selectors[SIDE_BASE].len && !given->selectors[SIDE_NEW].len)
		usage_error(&usage, "give --at TIME, or two sides such as --base build=1f3a --new "
				    "build=9c04");
	if (given->json && given->output.path)
		usage_error(&usage, "--json does not go with --output");
	if (given->at) {
		struct time_span *span = &selected->selection.span;
		int64_t window = MIN(selected->window ?: DEFAULT_WINDOW, given->at);

		/* --since and --until, where they are given, are the outer ends. */
		if (side == SIDE_BASE)
			*span = (struct time_span){ span->start ?: given->at - window, given->at };
		else
			*span = (struct time_span){ given->at, span->end == INT64_MAX
								       ? given->at + window
								       : span->end };
		selected->window = 0;
	}
	selection_flags_override(selected, &usage, side ? "--new" : "--base",
				 &given->selectors[side]);
	selection_flags_settle(selected, &usage);
}

/* One side of a moment may well have no samples of what is selected, if the other has. */
static bool load(struct reading *reading, const struct diff_flags *flags, enum side side,
		 struct diff_side *loaded)
{
	enum normalization normalization = flags->normalization.chosen;
	const struct totals *totals = &reading->totals;
	CLEANUP(lifetimes_free) struct lifetimes lifetimes;
	bool has_own_filter = selection_flags_filter(&flags->selectors[side]);

	lifetimes_init(&lifetimes);
	if (normalization == BY_REPLICA || (normalization == BY_TIME && has_own_filter))
		reading->observer = &lifetimes.observer;
	reading->can_be_idle = normalization == BY_TIME && !has_own_filter;

	bool is_loaded = reading_load(reading);

	*loaded = (struct diff_side){
		totals,
		normalization == BY_SHARE     ? (double)totals->all.weight
		: normalization == BY_REPLICA ? lifetimes_of_replicas(&lifetimes, &totals->coverage)
		: has_own_filter
			? lifetimes_of_selection(&lifetimes, &totals->coverage)
			: (double)coverage_time_in(&totals->coverage, totals->coverage.recorded),
	};
	reading->observer = NULL;
	if (!is_loaded || !loaded->divisor)
		log_error("the %s side has nothing to compare", side ? "new" : "base");
	return is_loaded && loaded->divisor;
}

static int draw(const struct diff_view *view, const struct flame_output *output)
{
	struct flame flame = { &view->diff->joined, .weight = view->weight, .diff = view };

	return flame_output_write(output, &flame);
}

static bool can_compare(const struct reading readings[SIDE_COUNT])
{
	const struct reading *base = &readings[SIDE_BASE], *new = &readings[SIDE_NEW];

	if (!streq(base->weight, new->weight))
		log_error("the base side is weighed in %s, and the new side in %s", base->weight,
			  new->weight);
	else if (!base->totals.all.weight && !new->totals.all.weight)
		log_error("no samples match the selection on either side");
	else
		return true;
	return false;
}

static int compare(struct reading readings[SIDE_COUNT], const struct diff_flags *flags)
{
	enum normalization normalization = flags->normalization.chosen;
	struct diff_side sides[SIDE_COUNT];

	if (!load(&readings[SIDE_BASE], flags, SIDE_BASE, &sides[SIDE_BASE]) ||
	    !load(&readings[SIDE_NEW], flags, SIDE_NEW, &sides[SIDE_NEW]) || !can_compare(readings))
		return EXIT_FAILURE;

	CLEANUP(diff_free) struct diff diff;
	struct rate_unit rate = rate_unit_of(readings->weight);
	autofree char *unit =
		must_asprintf("%s%s", normalization == BY_SHARE ? "percent" : rate.name,
			      normalization == BY_REPLICA ? " per replica" : "");
	size_t limit = flags->limit != UNSET ? flags->limit : flags->json ? 0 : DEFAULT_ROWS;
	const struct diff_view view = { &diff,
					readings->weight,
					normalizations[normalization],
					unit,
					normalization == BY_SHARE ? 100 : rate.per_nanoseconds,
					flags->by_total,
					flags->shows_noise,
					limit ?: SIZE_MAX };

	diff_compute(sides, flags->by_total, &diff);
	if (flags->output.path)
		return draw(&view, &flags->output);
	(flags->json ? diff_print_json : diff_print_text)(&view, stdout);
	return EXIT_SUCCESS;
}

int command_diff(int argc, char **argv)
{
	CLEANUP(free_flags) struct diff_flags given = {};
	struct reading readings[SIDE_COUNT];

	parse(&given, &readings[SIDE_BASE], SIDE_BASE, argc, argv);
	parse(&given, &readings[SIDE_NEW], SIDE_NEW, argc, argv);

	int status = compare(readings, &given);

	reading_free(&readings[SIDE_BASE]);
	reading_free(&readings[SIDE_NEW]);
	return status;
}
