/* `flamelog top` chooses what to watch, and hands the terminal to top/browser.c. */
#include <signal.h>

#include "base/clock.h"
#include "base/log.h"
#include "cli/commands.h"
#include "cli/reading.h"
#include "cli/top_recorder.h"
#include "top/browser.h"

#define DEFAULT_WINDOW (10 * SECOND)

static volatile sig_atomic_t was_signalled;

struct watched {
	const struct selection *selection;
	struct top_recorder recorder;
};

static void note_signal(int number)
{
	was_signalled = true;
}

static bool goes_on(void *context)
{
	struct watched *watched = context;

	top_recorder_runs(&watched->recorder);
	return !was_signalled && !watched->recorder.status;
}

static int check_recording(void *context, bool *is_recording)
{
	struct watched *watched = context;

	if (!watched->recorder.folder)
		return source_is_growing(watched->selection, is_recording);
	*is_recording = watched->recorder.pid;
	return 0;
}

/* If no source or time was given and no recorder is running, `top` starts one of its own. */
static bool choose_source(struct selection_flags *given, struct top_recorder *recorder)
{
	struct selection *selection = &given->selection;
	struct time_span extent;
	bool is_default = !given->has_source && !given->has_time, is_growing = false;

	if (is_default && source_is_growing(selection, &is_growing))
		return false;
	if (is_default && !is_growing) {
		selection->dirs.at[0] = default_archive(SERVICE_ARCHIVE);
		if (source_is_growing(selection, &is_growing))
			return false;
		if (is_growing)
			return true;
		if (!top_recorder_start(recorder, selection))
			return false;
		selection->dirs.at[0] = recorder->folder;
		/*
		 * The recorder has applied this filter, and a /sys/fs/cgroup path would match no
		 * sample.
		 */
		if (top_recorder_cgroup(selection))
			selection->cgroups.len = 0;
		return true;
	}
	if (source_extent(selection, selection->span, &extent))
		return false;
	if (span_length(span_overlap(extent, selection->span)))
		return true;
	reading_explain_emptiness(selection, &NO_COVERAGE, "nothing was recorded in that time");
	return false;
}

/* Sets the first window from the selection's time, or from whichever end of it was given. */
static void choose_window(struct time_span span, int64_t interval, struct browser_options *options)
{
	bool has_end = span.end != INT64_MAX;
	int64_t window = interval ?: span.start && has_end ? span_length(span) : DEFAULT_WINDOW;

	options->window = MAX(window / SECOND, 1) * SECOND;
	options->end = span.start ? span.start / SECOND * SECOND + options->window
		       : has_end  ? span.end / SECOND * SECOND
				  : 0;
}

int command_top(int argc, char **argv)
{
	int64_t interval = 0;
	const struct flag flags[] = {
		{ "interval", 'I', "T", flag_duration, &interval,
		  "the window of time that is shown (default 10s)" },
		{},
	};
	struct usage usage = { "top",
			       "[FLAGS]",
			       "Shows the hottest functions, processes, threads and pods on the "
			       "whole screen. It follows the\nrunning recorder, or samples by "
			       "itself if there is none. The arrow keys step through time.",
			       { { "Flags", flags } } };
	CLEANUP(reading_free) struct reading reading;

	reading_parse(&reading, &usage, argc, argv);
	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
		usage_error(&usage, "top needs a terminal. For a pipe, use `flamelog report "
				    "--since 10s` or `flamelog stat`");

	struct watched watched = { &reading.given.selection };
	struct browser_options options = { watched.selection, reading.weight, .goes_on = goes_on,
					   .is_recording = check_recording, .context = &watched };

	signal(SIGINT, note_signal);
	signal(SIGTERM, note_signal);
	signal(SIGHUP, note_signal);
	choose_window(watched.selection->span, interval, &options);

	bool has_run = choose_source(&reading.given, &watched.recorder);
	int error = has_run ? browser_run(&options) : 0;

	if (error == -ENOTTY)
		log_error("the terminal type '%s' is not known. Try TERM=xterm",
			  getenv("TERM") ?: "");
	top_recorder_stop(&watched.recorder);
	return has_run && !error && !watched.recorder.status ? EXIT_SUCCESS : EXIT_FAILURE;
}
