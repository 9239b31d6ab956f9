/* `flamelog report` lists the hottest functions, or shows a call tree. */
#include "view/stacks/report.h"
#include "base/log.h"
#include "cli/commands.h"
#include "cli/reading.h"

#define DEFAULT_ROWS 40
#define DEFAULT_TREE_SHARE 0.005
#define UNSET UINT32_MAX

struct report_flags {
	struct rank_keys keys;
	const char *callers, *callees;
	bool tree, lines, by_total, no_counters, json, ignored;
	uint32_t limit, levels;
	double min_share;
};

static const char *flag_sort(const char *value, void *target)
{
	static const struct {
		const char *name;
		enum rank_key key;
	} known[] = { { "comm", RANK_BY_COMM },	   { "dso", RANK_BY_DSO },
		      { "sym", RANK_BY_SYMBOL },   { "symbol", RANK_BY_SYMBOL },
		      { "srcline", RANK_BY_LINE }, { "reason", RANK_BY_REASON } };
	autofree char *copy = must_strdup(value);
	struct rank_keys *keys = target;

	for (char *rest = copy, *name; (name = strsep(&rest, ","));) {
		size_t i = 0;

		while (i < ARRAY_SIZE(known) &&
		       strcasecmp(name + strspn(name, " "), known[i].name) != 0)
			i++;
		if (i == ARRAY_SIZE(known))
			return "a list of comm, dso, sym, srcline and reason";
		if (!rank_keys_have(keys, known[i].key))
			keys->at[keys->len++] = known[i].key;
	}
	return NULL;
}

static void print(const struct report *report, const struct report_flags *flags)
{
	(flags->json ? report_print_json : report_print_text)(report, stdout);
}

static int show_ranking(const struct reading *reading, const struct report_flags *flags)
{
	CLEANUP(ranking_free) struct ranking ranking;
	struct report report = { &reading->totals, reading->weight, &ranking, &flags->keys };
	size_t limit = flags->limit != UNSET ? flags->limit : flags->json ? 0 : DEFAULT_ROWS;

	ranking_compute(&reading->totals, &flags->keys, flags->by_total, &ranking);
	report.row_count = MIN(
		ranking_count_above(&ranking, &reading->totals, flags->by_total, flags->min_share),
		limit ?: SIZE_MAX);
	if (rank_keys_have(&flags->keys, RANK_BY_LINE) && !ranking_has_lines(&ranking))
		log_warning("no source lines were recorded. Build with -g, install debug symbols, "
			    "or record with --debuginfod");
	print(&report, flags);
	return EXIT_SUCCESS;
}

static int show_tree(const struct reading *reading, const struct report_flags *flags)
{
	CLEANUP(call_tree_free) struct call_tree tree;
	const char *function = flags->callers ?: flags->callees;
	struct function_id id;
	struct tree_request request = { function,
					.towards_callers = flags->callers,
					.by_dso = function && function_id_parse(function, &id),
					.min_share = flags->min_share < 0 ? DEFAULT_TREE_SHARE
									  : flags->min_share,
					.max_rows = flags->limit == UNSET ? 0 : flags->limit,
					.max_levels = flags->levels };

	call_tree_compute(&reading->totals, &request, &tree);
	if (function && !tree.row_count) {
		reading_explain_absence(&tree, function);
		return EXIT_FAILURE;
	}
	print(&(struct report){ &reading->totals, reading->weight, .tree = &tree }, flags);
	return EXIT_SUCCESS;
}

int command_report(int argc, char **argv)
{
	struct report_flags given = { .limit = UNSET, .min_share = -1 };
	const struct flag flags[] = {
		{ "sort", 's', "KEYS", flag_sort, &given.keys,
		  "group by comm, dso, sym, srcline, reason (default dso,sym)" },
		{ "lines", 0, NULL, flag_true, &given.lines, "rank source lines" },
		{ "children", 0, NULL, flag_true, &given.by_total,
		  "order by total time, not self time" },
		{ "tree", 0, NULL, flag_true, &given.tree, "show the call tree" },
		{ "callers", 0, "FN", flag_text, &given.callers,
		  "show what calls a function (a name, a glob or KIND;DSO;NAME)" },
		{ "callees", 0, "FN", flag_text, &given.callees, "show what a function calls" },
		{ "limit", 0, "N", flag_count, &given.limit,
		  "show at most N rows; 0 for all (default 40 in a table)" },
		{ "levels", 0, "N", flag_count, &given.levels,
		  "show only the first N levels of a tree" },
		{ "percent-limit", 0, "P", flag_percent, &given.min_share,
		  "hide rows under P percent (default 0.5 in a tree)" },
		{ "no-counters", 0, NULL, flag_true, &given.no_counters,
		  "leave out the counters' columns" },
		{ "json", 0, NULL, flag_true, &given.json, "print JSON" },
		{ "stdio", 0, NULL, flag_true, &given.ignored, NULL },
		{},
	};
	struct usage usage = { "report",
			       "[FLAGS]",
			       "Lists where the time went. Self is the time in a function, and "
			       "total adds what it calls.",
			       { { "Flags", flags } } };
	CLEANUP(reading_free) struct reading reading;
	struct rank_keys *keys = &given.keys;

	reading_parse(&reading, &usage, argc, argv);

	int trees = given.tree + !!given.callers + !!given.callees;

	if (trees + (keys->len || given.lines || given.by_total) > 1)
		usage_error(&usage, "--tree, --callers and --callees go neither with each other "
				    "nor with --sort, --lines or --children");
	if (given.levels && !trees)
		usage_error(&usage, "--levels goes with --tree, --callers or --callees");
	if (!keys->len)
		*keys = given.lines ? (struct rank_keys){ { RANK_BY_LINE, RANK_BY_SYMBOL }, 2 }
				    : rank_keys_for(reading.given.selection.time);
	if (given.lines && !rank_keys_have(keys, RANK_BY_LINE))
		keys->at[keys->len++] = RANK_BY_LINE;
	reading.by_line = rank_keys_have(keys, RANK_BY_LINE);
	if (reading.by_line && reading.given.selection.time != TIME_CPU)
		usage_error(&usage, "source lines go with --time cpu, since a wait has none");
	reading.with_counters = !given.no_counters;
	if (!reading_load(&reading))
		return EXIT_FAILURE;
	return trees ? show_tree(&reading, &given) : show_ranking(&reading, &given);
}
