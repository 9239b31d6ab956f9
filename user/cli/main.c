/* The program's entry point, and the table of its commands. */
#include <jansson.h>

#include "base/log.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/flags/flags.h"
#include "record/helper/process.h"
#include "record/runtimes/runtimes.h"

#define VERSION "0.2.0"

static const struct {
	const char *name;
	int (*run)(int argc, char **argv);
	const char *help;
	char *(*end_of_help)(void); /* Makes the rest of a help line that lists a table. */
} commands[] = {
	{ "record", command_record, "sample the CPUs into an archive" },
	{ "report", command_report,
	  "list the hottest functions, or show their callers and callees" },
	{ "flame", command_flame, "draw a flame graph" },
	{ "timeline", command_timeline, "draw CPU use or a vital over time, or find bursts" },
	{ "diff", command_diff, "list what changed at a moment, or between two selections" },
	{ "top", command_top, "watch or replay the hottest functions, processes and pods" },
	{ "annotate", command_annotate, "show the samples of each instruction of a function" },
	{ "stat", command_stat,
	  "show CPU usage, counters and vitals, or count a command's events" },
	{ "locks", command_locks, "show who spun on which lock, and who waited" },
	{ "explain", command_explain, "find what went wrong, when, and whose it was" },
	{ "serve", command_serve, "serve a web page, a JSON API and Prometheus metrics" },
	{ "ship", command_ship, "send an archive to ClickHouse, OpenTelemetry or Pyroscope" },
	{ "maintain", command_maintain,
	  "keep a fleet's ClickHouse: store, sum and expire what is sent" },
	{ "export", command_export, "write ", export_format_titles },
	{ "import", command_import, "add perf script output or folded stacks to an archive" },
	{ "compact", command_compact, "make an imported or older archive quick to read" },
	{ "bundle", command_bundle, "pack a selection and its context into one file" },
	{ "doctor", command_doctor,
	  "check what this host allows, and say how to fix what it doesn't" },
};

static void print_usage(FILE *out)
{
	fputs("Usage: flamelog COMMAND [FLAGS]\n\nAn always-on CPU profiler for "
	      "Linux.\n\nCommands:\n",
	      out);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		autofree char *end = commands[i].end_of_help ? commands[i].end_of_help() : NULL;

		fprintf(out, "  %-8s %s%s\n", commands[i].name, commands[i].help, end ?: "");
	}
	fputs("\nEach command has --help.\n", out);
}

static int run(int argc, char **argv)
{
	bool wants_help =
		streq(argv[0], "help") || streq(argv[0], "--help") || streq(argv[0], "-h");
	const char *name = wants_help ? argv[1] : argv[0];

	if (!name) {
		print_usage(stdout);
		return EXIT_SUCCESS;
	}
	if (streq(name, "--version") || streq(name, "version")) {
		puts("flamelog " VERSION);
		return EXIT_SUCCESS;
	}
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (streq(name, commands[i].name))
			return wants_help
				       ? commands[i].run(2, (char *[]){ argv[1], "--help", NULL })
				       : commands[i].run(argc, argv);
	log_error("unknown command '%s'. See `flamelog --help`", name);
	return EXIT_USAGE;
}

int main(int argc, char **argv)
{
	text_init();
	/* Without this, jansson would silently drop values when memory runs out. */
	json_set_alloc_funcs(must_malloc, free);
	if (argc == 1 && streq(argv[0], HELPER_NAME))
		helper_main(&runtime_calls);
	if (argc < 2) {
		print_usage(stderr);
		return EXIT_USAGE;
	}

	int status = run(argc - 1, argv + 1);

	if (fflush(stdout) || ferror(stdout)) {
		log_error("cannot write to standard output: %m");
		return EXIT_FAILURE;
	}
	return status;
}
