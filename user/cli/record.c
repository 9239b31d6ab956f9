/* `flamelog record` turns its flags into the options of the recorder in record/loop. */
#include <ctype.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "base/typed.h"
#include "cli/commands.h"
#include "cli/flags/flags.h"
#include "cli/flags/label_flags.h"
#include "compact/compact.h"
#include "record/loop/recorder.h"
#include "record/perf/sampling_plan.h"

#define MAX_RING_BYTES (1U << 30)
#define DEFAULT_DRAIN (5 * SECOND)
#define MAX_SAMPLES_IN_DEFAULT_DRAIN 65536
#define DEFAULT_LOCK_TIME (30 * SECOND)
#define DEFAULT_LOCK_COOLDOWN (2 * MINUTE)
#define DEFAULT_WRITE_BUFFER (8U << 20)
/* A recording of chosen processes is short and looks closely, so it may cost more. */
#define DEFAULT_WAIT_SHARE 0.0025
#define DEFAULT_CLOSE_WAIT_SHARE 0.01
#define DEFAULT_KEEP (30 * DAY)
#define DEFAULT_MAX_SIZE (UINT64_C(10) << 30)
#define SERVICE_CACHE "/var/cache/flamelog"

static const char *flag_call_graph(const char *value, void *target)
{
	*(bool *)target = streq(value, "fp");
	return streq(value, "fp") || streq(value, "dwarf") ? NULL : "dwarf or fp";
}

static const char *flag_period(const char *value, void *target)
{
	autofree char *text = typed_tidy(value);

	return text_to_uint(text, INT64_MAX, target) && *(uint64_t *)target
		       ? NULL
		       : "a whole number above 0";
}

static const char *flag_debuginfod(const char *value, void *target)
{
	const char *urls = value ?: getenv("DEBUGINFOD_URLS");

	*(const char **)target = urls;
	return urls && strstr(urls, "://")
		       ? NULL
		       : "a server's URL. Give --debuginfod=URL, or set DEBUGINFOD_URLS";
}

static const char *flag_locks(const char *value, void *target)
{
	struct choice mode = { (const char *const[]){ "off", "on", "auto" }, LOCKS_AUTO + 1 };
	bool is_known = !flag_choice(value ?: "on", &mode);

	*(enum lock_mode *)target = mode.chosen;
	return is_known ? NULL : "on, auto or off";
}

static const char *flag_lock_budget(const char *value, void *target)
{
	uint32_t *budget = target;

	*budget = NO_LOCK_BUDGET;
	return !strcasecmp(value, "none") || (!flag_count(value, budget) && *budget)
		       ? NULL
		       : "a whole number above 0, or none";
}

/* A limit that may be turned off, and whose default depends on other flags. */
struct limit {
	flag_parser *parse;
	void *value;
	bool was_given;
};

static const char *flag_limit(const char *value, void *target)
{
	struct limit *limit = target;

	limit->was_given = true;
	if (strcasecmp(value, "none") != 0)
		return limit->parse(value, limit->value);
	memset(limit->value, 0, sizeof(uint64_t));
	return NULL;
}

static const char *flag_cpu_share(const char *value, void *target)
{
	return !flag_percent(value, target) && *(double *)target > 0
		       ? NULL
		       : "a percentage above 0, such as 0.5%";
}

/* "30" alone would be seconds, and "30m" is easily meant as months. */
static const char *flag_age(const char *value, void *target)
{
	return !flag_duration(value, target) && *(int64_t *)target >= HOUR
		       ? NULL
		       : "a duration of an hour or more, such as 12h or 30d";
}

/* The floor of free space, which is a size or a share of the disk. */
struct free_floor {
	struct retention_limits *limits;
	bool was_given;
};

static const char *flag_free_floor(const char *value, void *target)
{
	struct free_floor *floor = target;
	uint64_t *bytes = &floor->limits->min_free_bytes;
	double *share = &floor->limits->min_free_share;

	floor->was_given = true;
	*bytes = 0;
	*share = 0;
	if (strchr(value, '%'))
		return !flag_percent(value, share) && *share < 1 ? NULL : "a percentage below 100";
	return !strcasecmp(value, "none") || !flag_large_size(value, bytes)
		       ? NULL
		       : "a size with its unit or a share of the disk, such as 10G or 5%";
}

static void resolve_lock_options(const struct usage *usage, struct record_options *options)
{
	struct lock_options *locks = &options->locks;

	if (locks->budget && !locks->mode)
		usage_error(usage, "--lock-budget goes with --locks");
	if ((locks->armed_time || locks->cooldown) && locks->mode != LOCKS_AUTO)
		usage_error(usage, "--lock-time and --lock-cooldown go with --locks=auto");
	if (locks->mode == LOCKS_AUTO && !sampling_plan_has_clock_first(options))
		usage_error(usage,
			    "--locks=auto watches CPU time, so -e must start with cpu-clock");
	locks->armed_time = locks->armed_time ?: DEFAULT_LOCK_TIME;
	locks->cooldown = locks->cooldown ?: DEFAULT_LOCK_COOLDOWN;
}

static void check_options(const struct usage *usage, const struct record_options *options,
			  bool all_cpus)
{
	if (!options->frequency || options->frequency > MAX_FREQUENCY)
		usage_error(usage, "-F must be from 1 to %d", MAX_FREQUENCY);
	if (options->slice < 10 * MILLISECOND || MINUTE % options->slice)
		usage_error(usage, "--slice must be at least 10ms and divide a minute evenly, as "
				   "10ms, 250ms, 1s and 5s do");
	if (options->drain && (options->drain < 50 * MILLISECOND || options->drain > MINUTE))
		usage_error(usage, "--drain must be from 50ms to 1m");
	if (options->pids.len > MAX_SCOPE_PIDS)
		usage_error(usage, "--pid takes at most %d processes; use --cgroup for more",
			    MAX_SCOPE_PIDS);
	vec_each(pid, &options->pids)
		if (!*pid)
			usage_error(usage, "--pid: 0 is not a process");
	if (all_cpus + !!options->pids.len + !!options->cgroup > 1)
		usage_error(usage, "choose one of -a, --pid and --cgroup");
	if (sampling_plan_check(options))
		exit(EXIT_USAGE);
}

/* Memory grows with a drain's samples, so a large host drains more often. Its vitals need not. */
static void resolve_intervals(struct record_options *options)
{
	uint64_t rate = options->frequency * sysconf(_SC_NPROCESSORS_ONLN);
	int64_t seconds = MAX(MAX_SAMPLES_IN_DEFAULT_DRAIN / rate, 1);

	options->vitals_interval = options->drain ?: DEFAULT_DRAIN;
	options->drain = options->drain ?: MIN(seconds * SECOND, DEFAULT_DRAIN);
}

static bool find_sudo_user(struct file_owner *owner)
{
	uint64_t uid, gid;

	if (geteuid() || !text_to_uint(getenv("SUDO_UID") ?: "", UINT32_MAX - 1, &uid) ||
	    !text_to_uint(getenv("SUDO_GID") ?: "", UINT32_MAX - 1, &gid))
		return false;
	*owner = (struct file_owner){ uid, gid };
	return true;
}

static char *default_cache(void)
{
	const char *cache_home = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");

	if (!geteuid() || !(cache_home || home))
		return must_strdup(SERVICE_CACHE);
	return cache_home ? must_asprintf("%s/flamelog", cache_home)
			  : must_asprintf("%s/.cache/flamelog", home);
}

static void print_outcome(const struct record_options *options, const struct record_result *result)
{
	int64_t since = result->span.start / options->slice * options->slice;

	log_info("stored %lu sample%s in %.1f kB over %s; %lu lost, %lu with incomplete stacks",
		 result->stored, plural(result->stored), (double)result->bytes / 1000,
		 duration_text((double)(result->span.end - result->span.start)).text, result->lost,
		 result->cut);
	if (result->stored)
		log_info("to see them: flamelog report --dir %s --since '%s'", options->dir,
			 time_text(since).text);
}

int command_record(int argc, char **argv)
{
	autojson json_t *labels = json_object();
	autofree char *cache = default_cache();
	struct record_options options = { .labels = labels,
					  .writing.buffer_bytes = DEFAULT_WRITE_BUFFER,
					  .frequency = DEFAULT_FREQUENCY,
					  .slice = SECOND,
					  .helper = { cache, 1U << 30 } };
	bool all_cpus = false, ignored;
	uint64_t ring_bytes = 0;
	struct file_owner owner;
	struct retention_limits *retention = &options.writing.retention;
	struct limit keep = { flag_age, &retention->max_age },
		     max_size = { flag_large_size, &retention->max_bytes },
		     max_cpu = { flag_cpu_share, &options.budget.cpu_share },
		     waits = { flag_cpu_share, &options.wait_share },
		     max_memory = { flag_large_size, &options.budget.memory_bytes };
	struct free_floor min_free = { retention };
	const struct flag what[] = {
		{ "all-cpus", 'a', NULL, flag_true, &all_cpus,
		  "the whole host (the default without a command)" },
		{ "pid", 'p', "PIDS", flag_numbers, &options.pids,
		  "these processes, until they end" },
		{ "cgroup", 'G', "PATH", flag_text, &options.cgroup,
		  "this cgroup and those below it" },
		{ "duration", 0, "T", flag_duration, &options.duration, "stop after this long" },
		{},
	};
	const struct flag how[] = {
		{ "event", 'e', "EVENTS", flag_text_list, &options.events,
		  "what to sample on (default cpu-clock); see `doctor --events`" },
		{ "count", 'c', "PERIOD", flag_period, &options.period,
		  "sample every so many events, not by frequency" },
		{ "freq", 'F', "HZ", flag_frequency, &options.frequency,
		  "samples a second on each CPU (default 99)" },
		{ "slice", 0, "T", flag_duration, &options.slice,
		  "the time resolution (default 1s, down to 10ms)" },
		{ "drain", 0, "T", flag_duration, &options.drain,
		  "how often samples are written (default 5s, or less on large hosts)" },
		{ "counters", 0, "LIST", flag_text, &options.counters,
		  "perf events to count beside the samples, or none" },
		{ "exact-counters", 0, NULL, flag_true, &options.exact_counters,
		  "read hardware counters at every context switch, however many" },
		{ "waits", 0, "PERCENT", flag_limit, &waits,
		  "share of one CPU for recording waits (default 0.25%), or none" },
		{ "call-graph", 0, "MODE", flag_call_graph, &options.frame_pointers_only,
		  "dwarf (default), or fp to follow frame pointers only" },
		{ "java-maps", 0, NULL, flag_true, &options.ask_jvms,
		  "ask a JVM whose memory cannot be read for a perf map" },
		{ "debuginfod", 0, "[=URLS]", flag_debuginfod, &options.helper.debuginfod_urls,
		  "download debug files (default: $DEBUGINFOD_URLS)" },
		{ "btf", 0, "FILE", flag_text, &options.btf,
		  "the kernel's types, if it was built without BTF" },
		{ "map-entries", 0, "N", flag_count, &options.map_entries,
		  "room for samples between drains (default: enough)" },
		{ "ring-size", 0, "SIZE", flag_size, &ring_bytes,
		  "room for new stacks on their way out (default 1M to 8M)" },
		{ "stacks", 'g', NULL, flag_true, &ignored, NULL },
		{},
	};
	const struct flag locks[] = {
		{ "locks", 0, "[=auto]", flag_locks, &options.locks.mode,
		  "trace lock waits (Linux 5.19): always, or when spinning or %sys jumps" },
		{ "lock-budget", 0, "N", flag_lock_budget, &options.locks.budget,
		  "trace about N waits a second on each CPU, or none for no limit" },
		{ "lock-time", 0, "T", flag_duration, &options.locks.armed_time,
		  "how long auto traces (default 30s)" },
		{ "lock-cooldown", 0, "T", flag_duration, &options.locks.cooldown,
		  "how long it then rests (default 2m)" },
		{},
	};
	const struct flag where[] = {
		{ "dir", 'o', "DIR", flag_text, &options.dir,
		  "the archive (default ./" LOCAL_ARCHIVE "; " SERVICE_ARCHIVE " if endless)" },
		{ "standby", 0, NULL, flag_true, &options.stands_by,
		  "if another recorder has the archive, take over when it ends" },
		{ "label", 0, "KEY=VALUE", flag_new_label, labels,
		  "stored in each file; may be repeated" },
		{ "host", 0, "NAME", flag_text, &options.host,
		  "the host's name in each file (default: as `uname -n`)" },
		{ "cache", 0, "DIR", flag_text, &options.helper.cache_path,
		  "where indexes are kept (default " SERVICE_CACHE ")" },
		{ "cache-size", 0, "SIZE", flag_size, &options.helper.cache_bytes,
		  "the cache's limit (default 1G)" },
		{},
	};
	const struct flag limits[] = {
		{ "keep", 0, "T", flag_limit, &keep,
		  "delete older minutes (default 30d if endless)" },
		{ "max-size", 0, "SIZE", flag_limit, &max_size,
		  "thin, and then delete, past this size (default 10G if endless)" },
		{ "min-free", 0, "SIZE", flag_free_floor, &min_free,
		  "leave this size or percentage free (default 1G or 5% if endless)" },
		{ "max-cpu", 0, "PERCENT", flag_limit, &max_cpu,
		  "lower the rate past this share of all CPUs" },
		{ "max-memory", 0, "SIZE", flag_limit, &max_memory,
		  "evict, then lower the rate, past this much memory" },
		{ "write-buffer", 0, "SIZE", flag_size, &options.writing.buffer_bytes,
		  "room for samples that wait for the disk (default 8M)" },
		{},
	};
	const struct usage usage = {
		"record",
		"[FLAGS] [-- COMMAND...]",
		"Samples stacks into one file a minute, until it is stopped. With a command, it "
		"records\nthat and its descendants until it ends, and exits with its status.",
		{ { "What", what },
		  { "How", how },
		  { "Locks", locks },
		  { "Where", where },
		  { "Limits (the first five also take `none`)", limits } },
		.takes_command = true,
		.takes_config = true
	};
	char **command = flags_parse(&usage, argc, argv);

	check_options(&usage, &options, all_cpus);
	resolve_lock_options(&usage, &options);
	resolve_intervals(&options);
	if (ring_bytes > MAX_RING_BYTES)
		usage_error(&usage, "--ring-size must be at most 1G");
	options.ring_bytes = ring_bytes;
	options.command = *command ? command : NULL;
	options.command_is_scope = *command && !all_cpus && !options.pids.len && !options.cgroup;

	if (!waits.was_given)
		options.wait_share = options.command_is_scope || options.pids.len
					     ? DEFAULT_CLOSE_WAIT_SHARE
					     : DEFAULT_WAIT_SHARE;

	bool has_end = options.command || options.duration || options.pids.len;

	if (!options.dir)
		options.dir = default_archive(has_end ? LOCAL_ARCHIVE : SERVICE_ARCHIVE);
	if (!has_end && !keep.was_given)
		retention->max_age = DEFAULT_KEEP;
	if (!has_end && !max_size.was_given)
		retention->max_bytes = DEFAULT_MAX_SIZE;
	if (!has_end && !min_free.was_given)
		retention->min_free_bytes = DEFAULT_FREE_BYTES;
	options.writing.may_end_recording = !has_end;
	/* A child of the recorder would count as a part of the command. */
	options.compact = options.command ? NULL : compact_forever;
	options.owner = has_end && find_sudo_user(&owner) ? &owner : NULL;

	struct record_result result = record(&options);

	if (result.span.start)
		print_outcome(&options, &result);
	vec_free(&options.pids);
	vec_free(&options.events);
	return result.is_budget_too_small ? EXIT_USAGE : result.exit_status;
}
