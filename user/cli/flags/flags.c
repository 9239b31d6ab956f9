#include "cli/flags/flags.h"

#include <getopt.h>
#include <stdarg.h>

#include "base/buf.h"
#include "base/log.h"
#include "cli/flags/config_file.h"

#define FIRST_LONG_ONLY 256
#define HELP_COLUMN 28

void usage_error(const struct usage *usage, const char *format, ...)
{
	char message[1024];
	va_list args;

	va_start(args, format);
	vsnprintf(message, sizeof(message), format, args);
	va_end(args);
	log_error("%s. See `flamelog %s --help`", message, usage->command);
	exit(EXIT_USAGE);
}

void usage_add_group(struct usage *usage, const char *title, const struct flag *flags)
{
	struct flag_group *group = usage->groups;

	while (group->title)
		group++;
	*group = (struct flag_group){ title, flags };
}

static _Noreturn void print_help(const struct usage *usage)
{
	printf("Usage: flamelog %s %s\n\n%s\n", usage->command, usage->synopsis,
	       usage->description);
	for (const struct flag_group *group = usage->groups; group->title; group++) {
		printf("\n%s:\n", group->title);
		for (const struct flag *flag = group->flags; flag->name; flag++) {
			const char *value = flag->value_name ?: "";
			char letter[] = { '-', flag->letter, ',', '\0' };

			if (!flag->help)
				continue;

			int width = printf("  %3s --%s%s%s", flag->letter ? letter : "", flag->name,
					   *value == '[' ? "" : " ", value);

			printf("%*s%s\n", MAX(HELP_COLUMN - width, 1), "", flag->help);
		}
	}
	exit(EXIT_SUCCESS);
}

struct getopt_tables {
	flag_vec flags;
	VEC(struct option) options;
	struct buf letters;
};

static void free_tables(struct getopt_tables *tables)
{
	vec_free(&tables->flags);
	vec_free(&tables->options);
	free(tables->letters.at);
}

static void make_tables(const struct usage *usage, struct getopt_tables *tables)
{
	/* "+" stops at the first argument that is no flag, where a command starts. */
	buf_add_text(&tables->letters, usage->takes_operands ? ":h" : "+:h");
	for (const struct flag_group *group = usage->groups; group->title; group++) {
		for (const struct flag *flag = group->flags; flag->name; flag++) {
			int argument = !flag->value_name	  ? no_argument
				       : *flag->value_name == '[' ? optional_argument
								  : required_argument;

			vec_push(&tables->options,
				 (struct option){ flag->name, argument, NULL,
						  flag->letter
							  ?: FIRST_LONG_ONLY +
								     (int)tables->flags.len });
			vec_push(&tables->flags, flag);
			if (flag->letter)
				buf_printf(&tables->letters, "%c%s", flag->letter,
					   argument ? ":" : "");
		}
	}
	vec_push(&tables->options, (struct option){ "help", no_argument, NULL, 'h' });
	vec_push(&tables->options, (struct option){});
}

char **flags_parse(const struct usage *own_usage, int argc, char **argv)
{
	CLEANUP(free_tables) struct getopt_tables tables = {};
	autovec flag_vec given = {};
	const char *config = NULL;
	const struct flag config_flags[] = {
		{ "config", 0, "FILE", flag_text, &config,
		  "take further flags from its lines of NAME = VALUE" },
		{},
	};
	struct usage *usage = (struct usage[]){ *own_usage };

	if (usage->takes_config)
		usage_add_group(usage, "File", config_flags);
	make_tables(usage, &tables);
	optind = 0;
	for (int code, at = 1;
	     (code = getopt_long(argc, argv, tables.letters.at, tables.options.at, NULL)) != -1;
	     at = optind) {
		/* getopt steps over operands on its way to a flag. */
		while (argv[at] && argv[at + 1] && (*argv[at] != '-' || !argv[at][1]))
			at++;
		if (code == 'h')
			print_help(usage);
		if (code == ':')
			usage_error(usage, "%s needs a value", argv[at]);
		if (code == '?')
			usage_error(usage, "unknown flag %s", argv[at]);
		for (size_t i = 0; i < tables.flags.len; i++) {
			const struct flag *flag = tables.flags.at[i];

			if (tables.options.at[i].val != code)
				continue;

			const char *expected = flag->parse(optarg, flag->target);

			vec_push(&given, flag);
			if (expected)
				usage_error(usage, "--%s: '%s' is not %s", flag->name, optarg ?: "",
					    expected);
		}
	}
	if (argv[optind] && !usage->takes_command && !usage->takes_operands)
		usage_error(usage, "unexpected argument '%s'", argv[optind]);
	if (config && config_file_apply(config, own_usage, &given))
		exit(EXIT_USAGE);
	return argv + optind;
}
