/* `flamelog locks` shows who spun for which lock, and who waited. */
#include "view/locks/locks.h"
#include "base/log.h"
#include "cli/commands.h"
#include "cli/reading.h"
#include "view/core/caveats.h"

#define DEFAULT_ROWS 10
#define UNSET UINT32_MAX

int command_locks(int argc, char **argv)
{
	struct choice by = { wait_grouping_names, WAIT_GROUPING_COUNT };
	uint32_t limit = UNSET;
	bool json = false;
	const struct flag flags[] = {
		{ "by", 0, "WHAT", flag_choice, &by,
		  "group traced waits by caller (default), lock or stack" },
		{ "limit", 0, "N", flag_count, &limit,
		  "show at most N of each list; 0 for all (default 10 in text)" },
		{ "json", 0, NULL, flag_true, &json, "print JSON" },
		{},
	};
	struct usage usage = {
		"locks",
		"[FLAGS]",
		"Shows the CPU time that went into spinning on locks, by the function that wanted "
		"the lock,\nand the waits that `record --locks` traced. --time wait adds the time "
		"asleep on locks.",
		{ { "Flags", flags } }
	};
	CLEANUP(reading_free) struct reading reading;
	CLEANUP(spinning_free) struct spinning spinning;
	struct selection *selection = &reading.given.selection;

	spinning_init(&spinning);
	reading_parse(&reading, &usage, argc, argv);
	if (selection->event && !strcasecmp(selection->event, LOCK_WAIT_EVENT))
		selection->event = NULL;

	bool shows_blocked = selection->time != TIME_CPU;

	selection->time = TIME_CPU;
	selection->with_idle = false;
	reading.observer = &spinning.observer;
	reading.can_be_idle = reading.is_quiet = true;
	if (!reading_load(&reading))
		return EXIT_FAILURE;
	spinning_finish(&spinning);

	CLEANUP(waits_free) struct waits waits;

	if (waits_compute(
		    &(struct totals_request){ selection, .show_progress = reading_show_progress },
		    &reading.totals, by.chosen, &waits))
		return EXIT_FAILURE;

	CLEANUP(blocked_on_locks_free) struct blocked_on_locks blocked = {};

	if (shows_blocked &&
	    blocked_on_locks_compute(
		    &(struct totals_request){ selection, .show_progress = reading_show_progress },
		    &blocked))
		return EXIT_FAILURE;
	log_progress("%s", "");

	CLEANUP(name_vec_free) name_vec caveats = caveats_list(&reading.totals, reading.weight);

	reading_announce(selection, &reading.totals.coverage, &caveats);
	limit = limit != UNSET ? limit : json ? 0 : DEFAULT_ROWS;
	(json ? locks_print_json : locks_print_text)(
		&(struct lock_report){ &reading.totals, reading.weight, &spinning, &waits,
				       limit ?: SIZE_MAX, shows_blocked ? &blocked : NULL },
		stdout);
	return EXIT_SUCCESS;
}
