#include "cli/flags/selection_flags.h"

#include "base/clock.h"
#include "base/dates/recurring_time.h"
#include "base/log.h"
#include "cli/flags/default_archive.h"
#include "cli/flags/label_flags.h"
#include "record/perf/events.h"
#include "store/archive/chunk.h"
#include "store/clickhouse/client.h"
#include "view/core/bundle.h"

#define DEFAULT_WINDOW (30 * SECOND)

static const char *flag_mode(const char *value, void *target)
{
	struct choice mode = { (const char *const[]){ "user", "kernel", "guest" }, MODE_GUEST };
	bool is_known = !flag_choice(value, &mode);

	*(enum cpu_mode *)target = MODE_USER + mode.chosen;
	return is_known ? NULL : "user, kernel or guest";
}

static const char *flag_event(const char *value, void *target)
{
	return *(const char **)target ? "the only -e; give a command's events as one list"
				      : flag_text(event_unalias(value), target);
}

static const char *flag_pattern(const char *value, void *target)
{
	struct selection *selection = target;

	if (selection->has_pattern)
		return "the only --match; join patterns with |";
	selection->pattern_text = value;
	selection->has_pattern = !regcomp(&selection->pattern, value, REG_EXTENDED | REG_NOSUB);
	return selection->has_pattern ? NULL : "a POSIX extended regular expression";
}

static void add_flags(struct selection_flags *given)
{
	struct selection *selection = &given->selection;
	const struct flag flags[SELECTION_FLAG_COUNT] = {
		{ "dir", 0, "DIR", flag_text_list, &selection->dirs,
		  "an archive, one of its files, or a bundle; may be repeated" },
		{ "clickhouse", 0, "URL", flag_text, &selection->clickhouse.url,
		  "a fleet's server, in place of --dir (default time: 24 hours)" },
		{ "credentials", 0, "FILE", flag_text, &selection->clickhouse.credentials_path,
		  "its USER:PASSWORD (default: $CLICKHOUSE_USER, $CLICKHOUSE_PASSWORD)" },
		{ "since", 0, "TIME", flag_time, &given->since,
		  "from this time: 10m, 03:12, 'yesterday 03:12', or as a log has it" },
		{ "until", 0, "TIME", flag_time, &given->until,
		  "up to, but not including, this time" },
		{ "around", 0, "TIME", flag_time, &given->around, "before and after this time" },
		{ "window", 0, "T", flag_duration, &given->window,
		  "how far to each side of --around (default 30s)" },
		{ "comm", 0, "GLOB", flag_text_list, &selection->comms, "threads with this name" },
		{ "pid", 'p', "PIDS", flag_numbers, &selection->pids, "these processes" },
		{ "tid", 't', "TIDS", flag_numbers, &selection->tids, "these threads" },
		{ "cpu", 'C', "CPUS", flag_numbers, &selection->cpus, "these CPUs, such as 0,4-7" },
		{ "cgroup", 0, "GLOB", flag_text_list, &selection->cgroups,
		  "this cgroup and those below it" },
		{ "unit", 0, "GLOB", flag_text_list, &selection->owners[ID_UNIT],
		  "this systemd unit" },
		{ "namespace", 'n', "GLOB", flag_text_list, &selection->owners[ID_NAMESPACE],
		  "pods in this Kubernetes namespace" },
		{ "workload", 0, "GLOB", flag_text_list, &selection->owners[ID_WORKLOAD],
		  "the pods of this Deployment, StatefulSet or the like" },
		{ "pod", 0, "GLOB", flag_text_list, &selection->owners[ID_POD],
		  "this pod, by name, NAMESPACE/NAME or UID" },
		{ "container", 0, "GLOB", flag_text_list, &selection->owners[ID_CONTAINER],
		  "this container, by name or ID" },
		{ "vm", 0, "GLOB", flag_text_list, &selection->owners[ID_VM],
		  "this virtual machine, by name or number" },
		{ "build", 0, "ID", flag_text_list, &selection->builds,
		  "programs whose build ID starts so" },
		{ "host", 0, "GLOB", flag_text_list, &selection->hosts, "recordings of this host" },
		{ "label", 0, "KEY=GLOB", flag_wanted_label, &selection->labels,
		  "recordings with this label" },
		{ "mode", 0, "MODE", flag_mode, &selection->mode,
		  "samples that landed in user, kernel or guest code" },
		{ "match", 0, "REGEX", flag_pattern, selection,
		  "stacks with a frame that matches" },
		{ "event", 'e', "EVENT", flag_event, &selection->event,
		  "this event's profile (default: the recording's first)" },
		{ "time", 0, "KIND", flag_choice, &given->time,
		  "cpu (default), wait for the time spent blocked, or wall for both" },
		{ "idle", 0, NULL, flag_true, &selection->with_idle,
		  "with --time wait or wall, add all the time spent waiting for work" },
	};

	memcpy(given->flags, flags, sizeof(flags));
}

static void resolve_span(struct selection_flags *given, const struct usage *usage)
{
	struct time_span *span = &given->selection.span;
	int64_t window = given->window ?: DEFAULT_WINDOW;

	if (!given->around.was_given && given->window)
		usage_error(usage, "--window goes with --around");
	if (given->around.was_given && (given->since.was_given || given->until.was_given))
		usage_error(usage, "--around does not go with --since or --until");
	if (given->around.was_given) {
		/* A time of day means today as soon as its window has begun. */
		int64_t middle = written_time_latest(&given->around,
						     given->around.now + MIN(window, NEAR_FUTURE));

		*span = (struct time_span){ middle - window,
					    middle + MIN(window, INT64_MAX - middle) };
	} else {
		written_times_pair(&given->since, &given->until);
		*span = (struct time_span){ given->since.moment, given->until.was_given
									 ? given->until.moment
									 : INT64_MAX };
	}
	if (span->start >= span->end)
		usage_error(usage, "--since (%s) is not before --until (%s)",
			    time_text(span->start).text, time_text(span->end).text);
}

void selection_flags_add(struct selection_flags *given, struct usage *usage)
{
	*given = (struct selection_flags){ .time = { time_kind_names, TIME_KIND_COUNT } };
	add_flags(given);
	usage_add_group(usage, "Selection", given->flags);
}

static bool override_is_for(const char *override, const char *name)
{
	override += strspn(override, "-");
	return !strncasecmp(override, name, strlen(name)) && override[strlen(name)] == '=';
}

string_vec override_values(const string_vec *overrides, const char *key)
{
	string_vec values = {};

	vec_each(override, overrides)
		if (override_is_for(*override, key))
			vec_push(&values, strchr(*override, '=') + 1);
	return values;
}

static void forget(struct selection_flags *given, const struct flag *flag)
{
	struct selection *selection = &given->selection;

	if (flag->parse == flag_text_list || flag->parse == flag_wanted_label)
		((string_vec *)flag->target)->len = 0;
	if (flag->parse == flag_numbers)
		((u32_vec *)flag->target)->len = 0;
	if (flag->parse == flag_event)
		selection->event = NULL;
	if (flag->parse == flag_pattern && selection->has_pattern) {
		regfree(&selection->pattern);
		selection->has_pattern = false;
	}
}

void selection_flags_override(struct selection_flags *given, const struct usage *usage,
			      const char *source, const string_vec *overrides)
{
	bool is_overridden[SELECTION_FLAG_COUNT] = {};

	vec_each(override, overrides) {
		const struct flag *flag = given->flags;

		while (flag->name && !override_is_for(*override, flag->name))
			flag++;
		if (!flag->name)
			usage_error(usage,
				    "%s: '%s' is not KEY=VALUE with a flag of the selection as its "
				    "key, such as build=1f3a, pod=web-0 or since=14:00",
				    source, *override);
		if (!is_overridden[flag - given->flags])
			forget(given, flag);
		is_overridden[flag - given->flags] = true;

		const char *value = strchr(*override, '=') + 1;
		const char *expected = flag->parse(value, flag->target);

		if (expected)
			usage_error(usage, "%s %s: '%s' is not %s", source, flag->name, value,
				    expected);
	}
}

bool overrides_filter_samples(const string_vec *overrides)
{
	static const char *const others[] = { "dir",   "clickhouse", "credentials", "since",
					      "until", "around",     "window",	    "event",
					      "time",  "idle" };

	vec_each(override, overrides) {
		bool is_other = false;

		for (size_t i = 0; i < ARRAY_SIZE(others); i++)
			is_other |= override_is_for(*override, others[i]);
		if (!is_other)
			return true;
	}
	return false;
}

/*
 * Announces a bundle. Unless a time was given, it selects the bundle's time without its baseline.
 */
static void enter_bundle(struct selection *selection, bool has_time)
{
	CLEANUP(metadata_free) struct metadata first = {};
	struct bundle_times times;

	if (selection->dirs.len != 1 || !chunk_peek(selection->dirs.at[0], &first) ||
	    !bundle_times_from_json(first.bundle, &times))
		return;

	autofree char *description = bundle_description(selection->dirs.at[0], &first, &times);

	log_info("%s", description);
	if (!has_time)
		selection->span = times.selected;
}

void source_flags_check(const string_vec *dirs, struct http_server clickhouse,
			const struct usage *usage)
{
	const char *url = clickhouse.url;

	if (url && dirs->len)
		usage_error(usage, "--clickhouse does not go with --dir");
	if (url && clickhouse_url_problem(url))
		usage_error(usage, "--clickhouse: %s", clickhouse_url_problem(url));
	if (!url && clickhouse.credentials_path)
		usage_error(usage, "--credentials goes with --clickhouse");
}

/* The default starts on a whole ten minutes, because single minutes are the slowest to read. */
static int64_t fleet_default_start(int64_t end)
{
	int64_t start = MAX(MIN(end, clock_read(CLOCK_REALTIME)) - DAY, 0);

	return start - start % upload_lengths[1];
}

static void resolve_time_kind(struct selection_flags *given, const struct usage *usage)
{
	struct selection *selection = &given->selection;

	selection->time = given->time.chosen;
	if (selection->with_idle && selection->time == TIME_CPU)
		usage_error(usage, "--idle goes with --time wait or --time wall");
	if (selection->time != TIME_CPU && (selection->cpus.len || selection->mode))
		usage_error(
			usage,
			"--cpu and --mode go with --time cpu, since a waiting thread is on no CPU");
}

void selection_flags_resolve(struct selection_flags *given, const struct usage *usage)
{
	struct selection *selection = &given->selection;

	resolve_span(given, usage);
	resolve_time_kind(given, usage);
	given->has_time = selection->span.start || selection->span.end != INT64_MAX;
	given->has_source = selection->dirs.len || selection->clickhouse.url;
	source_flags_check(&selection->dirs, selection->clickhouse, usage);
	if (selection->clickhouse.url && !selection->span.start)
		selection->span.start = fleet_default_start(selection->span.end);
	if (!given->has_source)
		vec_push(&selection->dirs, default_archive_to_read());
	enter_bundle(selection, given->has_time);
}

char **selection_flags_parse(struct selection_flags *given, struct usage *usage, int argc,
			     char **argv)
{
	selection_flags_add(given, usage);

	char **rest = flags_parse(usage, argc, argv);

	selection_flags_resolve(given, usage);
	return rest;
}
