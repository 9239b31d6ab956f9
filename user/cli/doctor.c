/* `flamelog doctor` checks whether this host can record. */
#include "view/doctor/doctor.h"
#include "cli/commands.h"
#include "cli/flags/flags.h"

int command_doctor(int argc, char **argv)
{
	bool json = false, events = false;
	const char *btf = NULL;
	const struct flag flags[] = { { "btf", 0, "FILE", flag_text, &btf,
					"the kernel's types, if it was built without BTF" },
				      { "events", 0, NULL, flag_true, &events,
					"list the events that can be counted and sampled here" },
				      { "json", 0, NULL, flag_true, &json, "print JSON" },
				      {} };
	const struct usage usage = { "doctor",
				     "[--btf FILE] [--events] [--json]",
				     "Checks what this host allows. It changes nothing, and exits "
				     "with 1 if recording cannot work.",
				     { { "Flags", flags } } };
	autovec check_vec checks = {};

	flags_parse(&usage, argc, argv);
	if (events) {
		host_events_print(btf, json, stdout);
		return EXIT_SUCCESS;
	}
	checks_add_host(&checks, DEFAULT_FREQUENCY, btf);
	checks_add_thorough(&checks, btf);
	(json ? checks_print_json : checks_print_text)(&checks, stdout);
	return checks_have_failure(&checks) ? EXIT_FAILURE : EXIT_SUCCESS;
}
