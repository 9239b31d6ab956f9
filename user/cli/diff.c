/* `flamelog diff` builds two selections from one command line, and compares them. */
#include "view/diff/diff.h"

#include "analysis/diff/diff_hosts.h"
#include "base/dates/recurring_time.h"
#include "base/log.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/flame_output.h"
#include "cli/reading.h"

#define DEFAULT_ROWS 40
#define DEFAULT_WINDOW (10 * MINUTE)
#define THE_REST "rest"
#define UNSET UINT32_MAX

struct diff_flags {
	struct written_time at;
	string_vec overrides[SIDE_COUNT];
	struct choice normalization, grouping;
	struct flame_output output;
	const char *callers, *callees;
	uint32_t limit, levels;
	bool by_total, shows_noise, json;
	bool rest_is_of_hosts, rest_is_of_builds;
};

static void free_flags(struct diff_flags *flags)
{
	vec_free(&flags->overrides[SIDE_BASE]);
	vec_free(&flags->overrides[SIDE_NEW]);
}

static bool take_rest(string_vec *overrides)
{
	size_t kept = 0, count = overrides->len;

	vec_each(override, overrides)
		if (strcasecmp(*override, THE_REST) != 0)
			overrides->at[kept++] = *override;
	overrides->len = kept;
	return kept < count;
}

/* Handles `--base rest`: the base is the whole selection, less the new side's hosts or builds. */
static void resolve_rest(struct diff_flags *given, const struct usage *usage,
			 struct selection *base)
{
	string_vec hosts = override_values(&given->overrides[SIDE_NEW], "host");
	string_vec builds = override_values(&given->overrides[SIDE_NEW], "build");

	given->rest_is_of_hosts = hosts.len;
	given->rest_is_of_builds = builds.len;
	if (!hosts.len == !builds.len)
		usage_error(usage,
			    "--base rest goes with either --new host=NAME or --new build=ID");
	if (base) {
		SWAP(base->other_hosts, hosts);
		SWAP(base->other_builds, builds);
	}
	vec_free(&hosts);
	vec_free(&builds);
}

static bool sides_differ_in(const struct diff_flags *given, const char *key)
{
	autovec string_vec base = override_values(&given->overrides[SIDE_BASE], key);
	autovec string_vec new = override_values(&given->overrides[SIDE_NEW], key);
	bool differ = base.len != new.len;

	for (size_t i = 0; i < base.len && !differ; i++)
		differ = !streq(base.at[i], new.at[i]);
	return base.len && new.len &&differ;
}

/* Builds and pods go by replica, or one canary beside nine old pods would show an 89% saving. */
static enum normalization usual_normalization(const struct diff_flags *given)
{
	if (given->rest_is_of_hosts)
		return NORMALIZE_BY_HOST;
	if (given->rest_is_of_builds || sides_differ_in(given, "build") ||
	    sides_differ_in(given, "workload") || sides_differ_in(given, "pod"))
		return NORMALIZE_BY_REPLICA;
	return sides_differ_in(given, "host") ? NORMALIZE_BY_HOST : NORMALIZE_BY_TIME;
}

/* Sets one side's time for --at. --since and --until, if they are given, are the outer ends. */
static void split_at(struct written_time at, enum side side, struct selection_flags *common)
{
	struct written_time *since = &common->since, *until = &common->until;
	struct written_time *outer = side == SIDE_BASE ? since : until;

	/* A time without a day borrows it from an end that has one, alike for both sides. */
	if (since->has_clock && !since->recurrence)
		written_times_pair(since, &at);
	else
		written_times_pair(&at, until);
	at.recurrence = HAPPENS_ONCE;
	at.is_whole_day = false;

	int64_t window = MIN(common->window ?: DEFAULT_WINDOW, at.moment);

	if (!outer->was_given)
		*outer = (struct written_time){ true, side == SIDE_BASE ? at.moment - window
									: at.moment + window };
	*(side == SIDE_BASE ? until : since) = at;
	common->window = 0;
}

static struct written_time *start_of(struct selection_flags *common)
{
	return common->around.was_given ? &common->around : &common->since;
}

/*
 * Keeps both sides on the same day. At 17:12, a new side from 17:15 means yesterday, so a base from
 * 17:00 must mean yesterday too.
 */
static void keep_near(struct written_time *base, const struct written_time *new)
{
	if (base->recurrence != HAPPENS_DAILY || new->recurrence != HAPPENS_DAILY)
		return;
	base->now = MIN(base->now, new->moment + DAY / 2);
	base->moment = written_time_latest(base, base->now);
}

static void check_calls(const struct diff_flags *given, const struct usage *usage)
{
	int trees = !!given->callers + !!given->callees;

	if (trees + (given->output.path || given->grouping.chosen) > 1)
		usage_error(usage, "--callers and --callees go neither with each other nor with "
				   "--output or --by");
	if (given->levels && !trees)
		usage_error(usage, "--levels goes with --callers or --callees");
}

/* Parses the whole command line for one side, and then its overrides. Do the new side first. */
static void parse(struct diff_flags *given, struct reading readings[SIDE_COUNT], enum side side,
		  int argc, char **argv)
{
	const struct flag flags[] = {
		{ "at", 0, "TIME", flag_time, &given->at,
		  "compare the --window before this time with the one after (default 10m)" },
		{ "base", 0, "KEY=VALUE", flag_text_list, &given->overrides[SIDE_BASE],
		  "a flag of the selection for the first side, or `rest`; may be repeated" },
		{ "new", 0, "KEY=VALUE", flag_text_list, &given->overrides[SIDE_NEW],
		  "the same for the second side" },
		{ "normalize", 0, "BY", flag_choice, &given->normalization,
		  "time, replica, host or share (default: what suits the sides)" },
		{ "by", 0, "WHAT", flag_choice, &given->grouping,
		  "function (default), service or process" },
		{ "children", 0, NULL, flag_true, &given->by_total,
		  "compare total time, not self time" },
		{ "callers", 0, "FN", flag_text, &given->callers,
		  "compare what calls a function, as in `report`" },
		{ "callees", 0, "FN", flag_text, &given->callees, "compare what a function calls" },
		{ "levels", 0, "N", flag_count, &given->levels,
		  "show only the first N levels of those" },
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
	struct reading *reading = &readings[side];
	struct selection_flags *common = &reading->given;

	free_flags(given);
	*given = (struct diff_flags){ .normalization = { normalization_names, NORMALIZATION_COUNT },
				      .grouping = { diff_grouping_names, DIFF_GROUPING_COUNT },
				      .limit = UNSET };
	flame_output_init(&given->output, "What changed");
	reading_add_flags(reading, &usage);
	flags_parse(&usage, argc, argv);
	flame_output_check(&given->output, &usage);
	if (!given->at.was_given && !given->overrides[SIDE_BASE].len &&
	    !given->overrides[SIDE_NEW].len)
		usage_error(&usage, "give --at TIME, or two sides such as --base build=1f3a --new "
				    "build=9c04");
	if (given->output.path && (given->json || given->grouping.chosen))
		usage_error(&usage, "%s does not go with --output",
			    given->json ? "--json" : "--by");
	check_calls(given, &usage);
	if (take_rest(&given->overrides[SIDE_BASE]))
		resolve_rest(given, &usage, side == SIDE_BASE ? &common->selection : NULL);
	if (!given->normalization.was_given)
		given->normalization.chosen = usual_normalization(given);
	if (given->at.was_given)
		split_at(given->at, side, common);
	selection_flags_override(common, &usage, side ? "--new" : "--base",
				 &given->overrides[side]);
	if (side == SIDE_BASE)
		keep_near(start_of(common), start_of(&readings[SIDE_NEW].given));
	selection_flags_resolve(common, &usage);
}

static bool has_own_filter(const struct diff_flags *flags, enum side side)
{
	return !flags->rest_is_of_hosts &&
	       (flags->rest_is_of_builds || overrides_filter_samples(&flags->overrides[side]));
}

static bool complain_of(enum side side)
{
	log_error("the %s side has nothing to compare", side ? "new" : "base");
	return false;
}

/* With --at, one side may have no matching samples, as long as the other has some. */
static bool load(struct reading *reading, const struct diff_flags *flags, enum side side)
{
	reading->can_be_idle = flags->normalization.chosen == NORMALIZE_BY_TIME &&
			       !flags->rest_is_of_hosts && !has_own_filter(flags, side);
	return reading_load(reading) || (!reading->source_failed && complain_of(side));
}

/*
 * Limits the base to the programs that the new side runs, since the rest of a build means the other
 * builds of the same program. The base points into `names`.
 */
static int choose_programs(const struct selection *new, struct lifetimes *names,
			   struct selection *base)
{
	int error = lifetimes_compute(
		&(struct totals_request){ new, .show_progress = reading_show_progress }, true,
		names);

	for (uint32_t i = 0; i < dict_count(&names->programs); i++)
		vec_push(&base->programs, dict_key(&names->programs, i));
	return error;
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

/* Makes the rows that the flags ask for. Returns false, after logging why, if it cannot. */
static bool choose_rows(struct diff *diff, const struct diff_flags *flags, size_t limit)
{
	const char *function = flags->callers ?: flags->callees;

	if (flags->grouping.chosen)
		return !diff_group(diff, flags->grouping.chosen);
	if (!function)
		return !diff_count_hosts(diff, flags->by_total, limit ?: SIZE_MAX);
	diff_follow_calls(diff, (struct tree_request){ function, flags->callers, .max_rows = limit,
						       .max_levels = flags->levels });
	if (!diff->rows.len)
		reading_explain_absence(&diff->calls, function);
	return diff->rows.len;
}

static int show(const struct diff_side sides[SIDE_COUNT], const char *weight,
		const struct diff_flags *flags)
{
	CLEANUP(diff_free) struct diff diff;
	size_t limit = flags->limit != UNSET ? flags->limit : flags->json ? 0 : DEFAULT_ROWS;
	struct diff_view view = { &diff,
				  weight,
				  .by_total = flags->by_total,
				  .shows_noise = flags->shows_noise,
				  .is_tree = flags->callers || flags->callees,
				  .limit = limit ?: SIZE_MAX,
				  .by = flags->grouping.chosen };

	diff_view_set_unit(&view, flags->normalization.chosen);
	diff_compute(sides, flags->by_total, &diff);
	if (flags->output.path)
		return draw(&view, &flags->output);
	if (!choose_rows(&diff, flags, limit))
		return EXIT_FAILURE;
	log_progress("%s", "");
	(flags->json ? diff_print_json : diff_print_text)(&view, stdout);
	return EXIT_SUCCESS;
}

static int compare(struct reading readings[SIDE_COUNT], const struct diff_flags *flags)
{
	struct totals_request requests[SIDE_COUNT];
	struct diff_side sides[SIDE_COUNT] = {};
	bool has_hosts = false, has_divisors = true;

	if (!load(&readings[SIDE_BASE], flags, SIDE_BASE) ||
	    !load(&readings[SIDE_NEW], flags, SIDE_NEW) || !can_compare(readings))
		return EXIT_FAILURE;
	for (enum side side = 0; side < SIDE_COUNT; side++)
		has_hosts |= dict_count(&readings[side].totals.coverage.source.hosts) > 1;
	for (enum side side = 0; side < SIDE_COUNT && has_divisors; side++) {
		requests[side] = (struct totals_request){ &readings[side].given.selection,
							  readings[side].weight,
							  .show_progress = reading_show_progress };
		sides[side] = (struct diff_side){ &requests[side], &readings[side].totals,
						  flags->normalization.chosen };
		has_divisors = !diff_side_measure(&sides[side], has_own_filter(flags, side),
						  has_hosts && !flags->output.path) &&
			       (sides[side].divisor || complain_of(side));
	}

	int status = has_divisors ? show(sides, readings->weight, flags) : EXIT_FAILURE;

	diff_side_free(&sides[SIDE_BASE]);
	diff_side_free(&sides[SIDE_NEW]);
	return status;
}

int command_diff(int argc, char **argv)
{
	CLEANUP(free_flags) struct diff_flags given = {};
	CLEANUP(lifetimes_free) struct lifetimes of_build = {};
	struct reading readings[SIDE_COUNT];

	parse(&given, readings, SIDE_NEW, argc, argv);
	parse(&given, readings, SIDE_BASE, argc, argv);

	int error = given.rest_is_of_builds
			    ? choose_programs(&readings[SIDE_NEW].given.selection, &of_build,
					      &readings[SIDE_BASE].given.selection)
			    : 0;
	int status = error ? EXIT_FAILURE : compare(readings, &given);

	reading_free(&readings[SIDE_BASE]);
	reading_free(&readings[SIDE_NEW]);
	return status;
}
