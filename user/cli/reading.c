#include "cli/reading.h"

#include "base/log.h"
#include "base/text.h"
#include "cli/commands.h"
#include "view/caveats.h"

#define DEFAULT_WINDOW (30 * SECOND)
#define UNSET (-1)

static const char *flag_time(const char *value, void *target)
{
	return time_parse(value, clock_read(CLOCK_REALTIME), target)
		       ? NULL
		       : "a time. Write it as 10m (ago), 03:12, 'yesterday 03:12', '2026-12-25 "
			 "03:12:30', 2026-12-25T03:12:30Z or @1798168350";
}

static const char *flag_mode(const char *value, void *target)
{
	bool is_user = !strcasecmp(value, "user");

	*(enum cpu_mode *)target = is_user ? MODE_USER : MODE_KERNEL;
	return is_user || !strcasecmp(value, "kernel") ? NULL : "user or kernel";
}

static const char *flag_pattern(const char *value, void *target)
{
	struct selection *selection = target;

	if (selection->has_pattern)
		return "the only --match; join patterns with |";
	selection->has_pattern = !regcomp(&selection->pattern, value, REG_EXTENDED | REG_NOSUB);
	return selection->has_pattern ? NULL : "a POSIX extended regular expression";
}

static const char *flag_label(const char *value, void *target)
{
	return strchr(value, '=') ? flag_text_list(value, target) : "KEY=VALUE";
}

static void add_flags(struct reading *reading)
{
	struct selection *selection = &reading->selection;
	const struct flag flags[SELECTION_FLAG_COUNT] = {
		{ "dir", 0, "DIR", flag_text_list, &selection->dirs,
		  "an archive, or one of its files; may be repeated" },
		{ "since", 0, "TIME", flag_time, &selection->span.start,
		  "from this time: 10m, 03:12, 'yesterday 03:12', RFC 3339, @EPOCH" },
		{ "until", 0, "TIME", flag_time, &selection->span.end,
		  "up to, but not including, this time" },
		{ "around", 0, "TIME", flag_time, &reading->around, "before and after this time" },
		{ "window", 0, "T", flag_duration, &reading->window,
		  "how far to each side of --around (default 30s)" },
		{ "comm", 0, "GLOB", flag_text_list, &selection->comms, "threads with this name" },
		{ "pid", 'p', "PIDS", flag_numbers, &selection->pids, "these processes" },
		{ "tid", 't', "TIDS", flag_numbers, &selection->tids, "these threads" },
		{ "cpu", 'C', "CPUS", flag_numbers, &selection->cpus, "these CPUs, such as 0,4-7" },
		{ "cgroup", 0, "GLOB", flag_text_list, &selection->cgroups,
		  "this cgroup and those below it" },
		{ "host", 0, "GLOB", flag_text_list, &selection->hosts, "recordings of this host" },
		{ "label", 0, "KEY=GLOB", flag_label, &selection->labels,
		  "recordings with this label" },
		{ "mode", 0, "user|kernel", flag_mode, &selection->mode,
		  "samples that landed in this mode" },
		{ "match", 0, "REGEX", flag_pattern, selection,
		  "stacks with a frame that matches" },
		{ "weight", 0, "WHAT", flag_text, &reading->weight,
		  "cpu (default), samples, or a recorded counter" },
	};

	memcpy(reading->flags, flags, sizeof(flags));
}

static void settle_span(struct reading *reading, const struct usage *usage)
{
	struct time_span *span = &reading->selection.span;
	int64_t window = reading->window ?: DEFAULT_WINDOW;

	if (reading->around == UNSET && reading->window)
		usage_error(usage, "--window goes with --around");
	if (reading->around != UNSET) {
		if (span->start || span->end != INT64_MAX)
			usage_error(usage, "--around does not go with --since or --until");
		*span = (struct time_span){ reading->around - window,
					    reading->around +
						    MIN(window, INT64_MAX - reading->around) };
	}
	if (span->start >= span->end)
		usage_error(usage, "--since (%s) is not before --until (%s)",
			    time_text(span->start).text, time_text(span->end).text);
}

void reading_parse(struct reading *reading, struct usage *usage, int argc, char **argv)
{
	const char *from_environment = getenv("FLAMELOG_DIR");

	*reading = (struct reading){ .selection.span.end = INT64_MAX,
				     .weight = WEIGHT_CPU,
				     .around = UNSET };
	add_flags(reading);
	usage->groups[1] = (struct flag_group){ "Selection", reading->flags };
	flags_parse(usage, argc, argv);
	settle_span(reading, usage);
	if (!strcasecmp(reading->weight, WEIGHT_CPU))
		reading->weight = WEIGHT_CPU;
	if (!strcasecmp(reading->weight, WEIGHT_SAMPLES))
		reading->weight = WEIGHT_SAMPLES;
	if (!reading->selection.dirs.len)
		vec_push(&reading->selection.dirs, from_environment && *from_environment
							   ? from_environment
						   : access(LOCAL_ARCHIVE, F_OK) ? SERVICE_ARCHIVE
										 : LOCAL_ARCHIVE);
}

static void show_progress(size_t done, size_t total)
{
	static int64_t next;
	int64_t now = monotonic_now();

	if (next && now >= next)
		log_progress("flamelog: reading file %zu of %zu", done, total);
	if (now >= next)
		next = now + (next ? 100 * MILLISECOND : SECOND);
}

static void explain_emptiness(const struct reading *reading, const char *source)
{
	const struct totals *totals = &reading->totals;
	struct time_span extent;

	vec_each(problem, &totals->source.problems)
		log_error("%s", *problem);
	if (!source_extent(&reading->selection, &extent)) {
		if (!totals->source.problems.len)
			log_error("%s holds no recording. Make one with `flamelog record`, or name "
				  "another archive with --dir",
				  source);
		return;
	}

	autofree char *held = span_text(extent);
	bool was_recorded = totals->recorded.start < totals->recorded.end;

	log_error("%s. %s holds %s",
		  selection_has_filters(&reading->selection) && totals->source.files_read
			  ? "no samples match the selection"
		  : was_recorded ? "no samples in that time: what was recorded used no CPU"
				 : "no samples in that time",
		  source, held);
}

static void explain_weight(const struct reading *reading)
{
	const struct dict *names = &reading->totals.counter_names;
	autobuf struct buf choices = {};

	buf_add_text(&choices, WEIGHT_CPU ", " WEIGHT_SAMPLES);
	for (uint32_t i = 0; i < dict_count(names); i++)
		buf_printf(&choices, ", %s", (const char *)dict_key(names, i));
	log_error("%s is n/a: it was not recorded. --weight can be %s", reading->weight,
		  choices.at);
}

bool reading_load(struct reading *reading, bool by_line)
{
	const struct totals *totals = &reading->totals;
	autobuf struct buf source = {};

	totals_compute(&(struct totals_request){ &reading->selection, reading->weight, by_line,
						 show_progress },
		       &reading->totals);
	log_progress("%s", "");
	vec_each(dir, &reading->selection.dirs)
		buf_printf(&source, "%s%s", source.len ? ", " : "", *dir);
	if (!totals->all.samples) {
		explain_emptiness(reading, source.at);
		return false;
	}
	if (totals->uncounted_samples == totals->all.samples) {
		explain_weight(reading);
		return false;
	}

	CLEANUP(name_vec_free) name_vec caveats = caveats_list(totals, reading->weight);
	autofree char *span = span_text(totals->recorded);

	log_info("%s, %s", source.at, span);
	vec_each(caveat, &caveats)
		log_warning("%s", *caveat);
	return true;
}

void reading_free(struct reading *reading)
{
	selection_free(&reading->selection);
	totals_free(&reading->totals);
}

FILE *output_open(const char *path)
{
	FILE *out = !path || streq(path, "-") ? stdout : fopen(path, "we");

	if (!out)
		log_error("cannot write %s: %m", path);
	return out;
}

int output_close(FILE *out, const char *path)
{
	if (out == stdout)
		return EXIT_SUCCESS;

	bool failed = ferror(out);

	if (fclose(out) || failed) {
		log_error("cannot write %s: %m", path);
		return EXIT_FAILURE;
	}
	log_info("wrote %s", path);
	return EXIT_SUCCESS;
}
