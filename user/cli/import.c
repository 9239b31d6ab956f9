/* `flamelog import` adds other profilers' text to an archive. */
#include "exchange/import/import.h"

#include <errno.h>
#include <sys/stat.h>

#include "base/dates/written_time.h"
#include "base/io.h"
#include "base/log.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/flags/flags.h"
#include "cli/flags/label_flags.h"
#include "view/core/caveats.h"

static const char *const formats[] = { "auto", "perf", "folded" };
static const char *const columns[] = { "before", "after", "only" };

struct input_file {
	const char *name;
	struct imported imported;
	struct import_placement placement;
};

typedef VEC(struct input_file) input_vec;

static void free_inputs(input_vec *inputs)
{
	vec_each(input, inputs)
		imported_free(&input->imported);
	vec_free(inputs);
}

static bool read_input(const char *path, const struct import_options *options,
		       struct input_file *input)
{
	bool is_standard = streq(path, "-");
	int fd = is_standard ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
	struct stat status;

	input->name = is_standard ? "standard input" : path;
	if (fd < 0 || fstat(fd, &status)) {
		log_error("cannot read %s: %m", input->name);
		return false;
	}
	if (!import_read(fd, input->name, options, &input->imported))
		return false;
	input->placement = import_place(&input->imported, options,
					S_ISREG(status.st_mode) ? status.st_mtime * SECOND
								: clock_read(CLOCK_REALTIME));
	return true;
}

static void tell(const struct input_file *input)
{
	autofree char *span = span_text(input->placement.span);

	vec_each(event, &input->imported.events)
		log_info("%s: %lu sample%s%s%s, with a total of %lu", input->name,
			 event->all.samples, plural(event->all.samples),
			 streq(event->name, UNIT_OF_SAMPLES) ? "" : " of ",
			 streq(event->name, UNIT_OF_SAMPLES) ? "" : event->name, event->all.weight);
	log_info("%s: stored at %s, by %s", input->name, span, input->placement.basis);
}

static bool store_inputs(const input_vec *inputs, const struct import_options *options,
			 const char *dir)
{
	struct store *store;
	int error = 0;

	if (store_open(dir, NULL, &store))
		return false;
	vec_each(input, inputs) {
		error = import_store(&input->imported, options, &input->placement, store);
		if (error == -EALREADY) {
			log_warning("%s is in %s already, and is not added again", input->name,
				    dir);
			error = 0;
		} else if (error) {
			log_error("cannot write to %s: %s. Importing again adds what is missing",
				  dir, strerror(-error));
			break;
		} else {
			tell(input);
		}
	}
	store_close(store);
	return !error;
}

int command_import(int argc, char **argv)
{
	autojson json_t *labels = json_object();
	struct import_options options = { .labels = labels };
	struct choice format = { formats, ARRAY_SIZE(formats) };
	struct choice column = { columns, ARRAY_SIZE(columns) };
	const char *dir = default_archive(LOCAL_ARCHIVE);
	int64_t slice = 10 * MILLISECOND;
	struct written_time start = {};
	const struct flag flags[] = {
		{ "dir", 'o', "DIR", flag_text, &dir, "the archive (default ./" LOCAL_ARCHIVE ")" },
		{ "start", 0, "TIME", flag_time, &start,
		  "when the first sample was taken (default: from the file)" },
		{ "slice", 0, "T", flag_duration, &slice, "the time resolution (default 10ms)" },
		{ "event", 'e', "NAME", flag_text, &options.event,
		  "what the weights count, if the file does not say; cpu-clock is nanoseconds" },
		{ "host", 0, "NAME", flag_text, &options.host, "where it was recorded" },
		{ "label", 0, "KEY=VALUE", flag_new_label, labels,
		  "stored in each file; may be repeated" },
		{ "format", 0, "FORMAT", flag_choice, &format, "auto (default), perf or folded" },
		{ "column", 0, "WHICH", flag_choice, &column,
		  "of a folded line's two counts, before or after; only, if it has one" },
		{},
	};
	const struct usage usage = {
		"import",
		"[FLAGS] FILE...",
		"Adds the output of `perf script`, or folded stacks, to an archive. A file may be "
		"gzip or zstd,\nand - is standard input. If any line is bad, nothing is added.",
		{ { "Flags", flags } },
		.takes_operands = true
	};
	char **paths = flags_parse(&usage, argc, argv), *standard_input[] = { "-", NULL };
	CLEANUP(free_inputs) input_vec inputs = {};

	if (!*paths && isatty(STDIN_FILENO))
		usage_error(&usage, "name a file, or pipe one in");
	if (slice < MILLISECOND || MINUTE % slice)
		usage_error(&usage, "--slice must be at least 1ms and divide a minute evenly");
	options.format = format.chosen;
	options.column = column.was_given ? COLUMN_BEFORE + column.chosen : COLUMN_UNSTATED;
	options.start = start.moment;
	for (paths = *paths ? paths : standard_input; *paths; paths++) {
		struct input_file *input = vec_grow_to(&inputs, inputs.len);

		imported_init(&input->imported, slice);
		if (!read_input(*paths, &options, input))
			return EXIT_FAILURE;
		/*
		 * Two files with the same content must both be stored, so their hashes are made to
		 * differ.
		 */
		vec_each(earlier, &inputs)
			if (earlier < input && earlier->imported.hash == input->imported.hash)
				input->imported.hash++;
	}
	if (!store_inputs(&inputs, &options, dir))
		return EXIT_FAILURE;
	log_info("to see them: flamelog report --dir %s", dir);
	return EXIT_SUCCESS;
}
