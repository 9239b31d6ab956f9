/* `flamelog doctor` checks whether this host can record. */
#include "view/doctor/doctor.h"
#include "cli/commands.h"
#include "cli/flags/flags.h"

int command_doctor(int argc, char **argv)
{
	bool json = false, events = false;
	const struct flag flags[] = { { "events", 0, NULL, flag_true, &events,
					"list the events that can be counted and sampled here" },
				      { "json", 0, NULL, flag_true, &json, "print JSON" },
				      {} };
	const struct usage usage = { "doctor",
				     "[--events] [--json]",
				     "Checks what this host allows. It changes nothing, and exits "
				     "with 1 if recording cannot work.",
				     { { "Flags", flags } } };
	autovec check_vec checks = {};

	flags_parse(&usage, argc, argv);
	if (events) {
		host_events_print(json, stdout);
		return EXIT_SUCCESS;
	}
	checks_add_host(&checks, DEFAULT_FREQUENCY);
	checks_add_thorough(&checks);
	(json ? checks_print_json : checks_print_text)(&checks, stdout);
	return checks_have_failure(&checks) ? EXIT_FAILURE : EXIT_SUCCESS;
}
