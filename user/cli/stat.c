/* `flamelog stat` shows CPU usage or vitals. With a command to run, stat_command.c takes over. */
#include "view/usage/stat.h"
#include "base/log.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/reading.h"
#include "cli/stat_command.h"
#include "view/core/caveats.h"
#include "view/core/messages.h"

#define DEFAULT_ROWS 40
#define UNSET UINT32_MAX

struct stat_flags {
	struct choice by;
	int64_t interval;
	uint32_t limit, repeat;
	bool vitals, json;
	const char *path;
};

/* The default grouping follows the filter: someone who selects a pod wants to see pods. */
static enum grouping usual_grouping(const struct selection *selection)
{
	const string_vec *owners = selection->owners;

	if (selection->tids.len)
		return BY_THREAD;
	if (selection->pids.len || selection->comms.len || selection->builds.len)
		return BY_PROCESS;
	if (owners[ID_CONTAINER].len)
		return BY_CONTAINER;
	if (owners[ID_NAMESPACE].len || owners[ID_WORKLOAD].len || owners[ID_POD].len)
		return BY_POD;
	if (owners[ID_VM].len)
		return BY_VM;
	return selection_picks_cgroups(selection) ? BY_CGROUP
	       : selection->cpus.len		  ? BY_CPU
	       : selection->time != TIME_CPU	  ? BY_PROCESS
						  : BY_HOST;
}

/* Logs what was read, and frees the caveats. Returns false, after logging why, for no table. */
static bool introduce(const struct table_request *request, const struct periods *periods,
		      size_t row_count, name_vec caveats)
{
	bool can_show = row_count && !periods->unfit_slice && !periods->has_too_many_rows;
	bool is_of_waits = request->selection->time != TIME_CPU;
	autofree char *nothing =
		is_of_waits && !coverage_has_time(&periods->coverage)
			? must_strdup(NO_WAITS_RECORDED)
			: must_asprintf("no %s %s", grouping_names[request->by],
					selection_has_filters(request->selection)
						? "matches the selection"
					: is_of_waits ? "was blocked in that time"
						      : "was recorded in that time");

	log_progress("%s", "");
	if (can_show)
		reading_announce(request->selection, &periods->coverage, &caveats);
	else if (periods->unfit_slice)
		log_error("--interval must be a multiple of %s, which is %s",
			  periods->unfit_slice == periods->coverage.source.thinning.grain
				  ? "the sums that are left of thinned minutes"
				  : "the recording's slice",
			  duration_text((double)periods->unfit_slice).text);
	else if (periods->has_too_many_rows)
		log_error("the table would have more than %d rows. Select less, or give a longer "
			  "--interval",
			  MAX_TABLE_ROWS);
	else
		reading_explain_emptiness(request->selection, &periods->coverage, nothing);
	name_vec_free(&caveats);
	return can_show;
}

static int show_vitals(const struct table_request *request, const struct stat_flags *flags)
{
	CLEANUP(vital_totals_free) struct vital_totals totals;

	if (vital_totals_compute(request, &totals))
		return EXIT_FAILURE;

	FILE *out = introduce(request, &totals.periods, totals.rows.len,
			      caveats_of_source(&totals.periods.coverage))
			    ? output_open(flags->path)
			    : NULL;

	if (!out)
		return EXIT_FAILURE;
	(flags->json ? vitals_print_json : vitals_print_text)(&totals, out);
	return output_close(out, flags->path);
}

static int show_usage(const struct table_request *request, const struct stat_flags *flags)
{
	CLEANUP(usage_free) struct usage_table table;
	size_t usual_limit = flags->json || request->by <= BY_CPU ? 0 : DEFAULT_ROWS;

	if (usage_compute(request, &table))
		return EXIT_FAILURE;

	FILE *out = introduce(request, &table.periods, table.rows.len, caveats_of_usage(&table))
			    ? output_open(flags->path)
			    : NULL;

	if (!out)
		return EXIT_FAILURE;
	(flags->json ? usage_print_json : usage_print_text)(
		&table, flags->limit == UNSET ? usual_limit : flags->limit, out);
	return output_close(out, flags->path);
}

int command_stat(int argc, char **argv)
{
	struct stat_flags given = { .by = { grouping_names, GROUPING_COUNT },
				    .limit = UNSET,
				    .repeat = UNSET };
	const struct flag flags[] = {
		{ "by", 0, "WHAT", flag_choice, &given.by,
		  "host, cpu, process, thread, cgroup, container, pod or vm" },
		{ "interval", 'I', "T", flag_duration, &given.interval,
		  "a set of rows for each such period" },
		{ "vitals", 0, NULL, flag_true, &given.vitals,
		  "list load, pressure, frequency, memory and errors" },
		{ "limit", 0, "N", flag_count, &given.limit,
		  "at most N rows a period; 0 for all (default 40)" },
		{ "repeat", 'r', "N", flag_count, &given.repeat,
		  "run the command N times, and show the spread" },
		{ "output", 'o', "FILE", flag_text, &given.path,
		  "where to write (default: standard output)" },
		{ "json", 0, NULL, flag_true, &given.json, "print JSON" },
		{},
	};
	struct usage usage = {
		"stat",
		"[FLAGS] [-- COMMAND...]",
		"Shows what the CPU time was made of, and who used it. With a command, it runs "
		"that\nand counts its events, or those of -e.",
		{ { "Flags", flags } },
		.takes_command = true
	};
	CLEANUP(selection_flags_free) struct selection_flags common;
	const struct selection *selection = &common.selection;
	char **command = selection_flags_parse(&common, &usage, argc, argv);

	if (*command && (common.has_source || common.has_time || selection->time ||
			 selection_has_filters(selection) || given.by.was_given || given.interval ||
			 given.vitals || given.limit != UNSET))
		usage_error(&usage,
			    "a command ('%s') goes only with -e, --repeat, --output and --json",
			    *command);
	if (!given.repeat || (!*command && (given.repeat != UNSET || selection->event)))
		usage_error(&usage,
			    "-e and --repeat, which is at least 1, go with a command to run");
	if (*command)
		return stat_command(&(struct stat_command){
			command, selection->event, given.repeat == UNSET ? 1 : given.repeat,
			given.json, given.path });

	struct table_request request = { selection,
					 given.by.was_given ? given.by.chosen
							    : usual_grouping(selection),
					 given.interval, reading_show_progress };

	if (selection->time != TIME_CPU && (given.vitals || request.by == BY_CPU))
		usage_error(&usage, "--vitals and --by cpu go with --time cpu");
	if (given.vitals && (given.limit != UNSET || !vitals_can_follow(selection, request.by)))
		usage_error(&usage, VITALS_ARE_NOT_SAMPLES " or limit", "--vitals");
	return given.vitals ? show_vitals(&request, &given) : show_usage(&request, &given);
}
