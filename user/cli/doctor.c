#include <jansson.h>

#include "cli/commands.h"
#include "cli/flags.h"
#include "record/checks.h"

static const char *const status_words[] = { "ok", "note", "warning", "failed" };

static void print_text(const check_vec *checks)
{
	vec_each(check, checks) {
		printf("%-8s %-20s %s\n", status_words[check->status], check->name, check->finding);
		if (check->fix)
			printf("%-8s %-20s %s\n", "", "  to fix:", check->fix);
	}
	puts(checks_have_failure(checks) ? "\nThis host cannot record until the failures are fixed."
					 : "\nThis host can record.");
}

static void print_json(const check_vec *checks)
{
	json_t *list = json_array();

	vec_each(check, checks)
		json_array_append_new(list,
				      json_pack("{ss ss ss ss?}", "name", check->name, "status",
						status_words[check->status], "finding",
						check->finding, "fix", check->fix));

	CLEANUP(json_decrefp)
	json_t *json =
		json_pack("{sb so}", "can_record", !checks_have_failure(checks), "checks", list);

	json_dumpf(json, stdout, JSON_INDENT(1));
	putchar('\n');
}

int command_doctor(int argc, char **argv)
{
	bool json = false;
	const struct flag flags[] = { { "json", 0, NULL, flag_true, &json, "print JSON" }, {} };
	const struct usage usage = { "doctor",
				     "[--json]",
				     "Checks what this host allows. It changes nothing, and exits "
				     "with 1 if recording cannot work.",
				     { { "Flags", flags } } };
	autovec check_vec checks = {};

	flags_parse(&usage, argc, argv);
	checks_add_host(&checks, DEFAULT_FREQUENCY);
	checks_add_thorough(&checks);
	(json ? print_json : print_text)(&checks);
	return checks_have_failure(&checks) ? EXIT_FAILURE : EXIT_SUCCESS;
}
