#include "cli/flags.h"

#include <ctype.h>
#include <getopt.h>
#include <jansson.h>
#include <stdarg.h>

#include "base/buf.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "cli/config_file.h"

#define FIRST_LONG_ONLY 256
#define MAX_RANGE 65536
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

const char *flag_choice(const char *value, void *target)
{
	struct choice *choice = target;
	autobuf struct buf names = {};

	choice->was_given = true;
	for (choice->chosen = 0; choice->chosen < choice->count; choice->chosen++) {
		const char *name = choice->names[choice->chosen];
		const char *joint = choice->chosen + 1 < choice->count ? ", " : " or ";

		if (!strcasecmp(value, name))
			return NULL;
		buf_printf(&names, "%s%s", names.len ? joint : "", name);
	}
	snprintf(choice->expected, sizeof(choice->expected), "%s", names.at ?: "");
	return choice->expected;
}

const char *flag_new_label(const char *value, void *labels)
{
	size_t key_length = strcspn(value, "=");

	if (!key_length || !value[key_length] ||
	    json_object_setn_new(labels, value, key_length, json_string(value + key_length + 1)))
		return "KEY=VALUE, in UTF-8";
	return NULL;
}

const char *flag_time(const char *value, void *target)
{
	return time_parse(value, clock_read(CLOCK_REALTIME), target)
		       ? NULL
		       : "a time. Write it as 10m (ago), 03:12, 'yesterday 03:12', '2026-12-25 "
			 "03:12:30', 2026-12-25T03:12:30Z or @1798168350";
}

const char *flag_true(const char *value, void *target)
{
	*(bool *)target = true;
	return NULL;
}

const char *flag_text(const char *value, void *target)
{
	*(const char **)target = value;
	return *value ? NULL : "a name";
}

const char *flag_text_list(const char *value, void *target)
{
	vec_push((string_vec *)target, value);
	return *value ? NULL : "a name";
}

const char *flag_count(const char *value, void *target)
{
	uint64_t count;

	if (!text_to_uint(value, INT32_MAX, &count))
		return "a whole number";
	*(uint32_t *)target = count;
	return NULL;
}

const char *flag_numbers(const char *value, void *target)
{
	static const char expected[] = "a list of numbers, such as 1,4-6";
	autofree char *copy = must_strdup(value);
	u32_vec *numbers = target;
	size_t before = numbers->len;

	/* Spaces and newlines too, as pidof and pgrep print them. */
	for (char *rest = copy, *range; (range = strsep(&rest, ", \n"));) {
		uint64_t first, last;

		if (!*range)
			continue;

		const char *start = strsep(&range, "-");

		if (!text_to_uint(start, INT32_MAX, &first) ||
		    !text_to_uint(range ?: start, first + MAX_RANGE, &last) || last < first)
			return expected;
		while (first <= last)
			vec_push(numbers, first++);
	}
	return numbers->len > before ? NULL : expected;
}

const char *flag_duration(const char *value, void *target)
{
	return duration_parse(value, target) && *(int64_t *)target > 0
		       ? NULL
		       : "a duration, such as 500ms, 10s or 1h30m";
}

const char *flag_size(const char *value, void *target)
{
	static const char units[] = "KMGT";
	char *end;
	uint64_t count = strtoull(value, &end, 10);
	const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
	unsigned shift = unit ? 10 * (unit - units + 1) : 0;

	end += unit != NULL;
	if (!isdigit((unsigned char)*value) || !count || count > (UINT64_C(1) << 50) >> shift ||
	    (*end && strcasecmp(end, "B") != 0 && strcasecmp(end, "iB") != 0))
		return "a size, such as 64K or 512M";
	*(uint64_t *)target = count << shift;
	return NULL;
}

const char *flag_percent(const char *value, void *target)
{
	char *end;
	double percent = strtod(value, &end);

	if (end == value || (*end && !streq(end, "%")) || !(percent >= 0 && percent <= 100))
		return "a percentage from 0 to 100";
	*(double *)target = percent / 100;
	return NULL;
}
