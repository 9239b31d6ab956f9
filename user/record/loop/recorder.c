/*
 * The recorder's main loop. Samples pass through three stages, so that a slow one never holds up
 * the one before it.
 *
 * 1. drain() takes a batch out of the kernel, on time, from every source of samples.
 * 2. The batch waits, for some seconds at most, until the helper has made the indexes that name its
 *    frames. write_pending() then names the batches, oldest first.
 * 3. The write queue's thread appends their segments to the archive.
 */
#include "record/loop/recorder.h"

#include <bpf/libbpf.h>
#include <errno.h>
#include <malloc.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/utsname.h>

#include "base/clock.h"
#include "base/confine.h"
#include "base/io.h"
#include "base/log.h"
#include "base/text.h"
#include "record/host/host.h"
#include "record/host/service.h"
#include "record/host/target.h"
#include "record/kernel/btf.h"
#include "record/kernel/deadlock.h"
#include "record/kernel/probes.h"
#include "record/loop/batch.h"
#include "record/loop/checks.h"
#include "record/loop/governor.h"
#include "record/objects/binaries.h"
#include "record/objects/intake.h"
#include "record/objects/preload.h"
#include "record/runtimes/runtimes.h"
#include "store/archive/folder_locks.h"

#define LARGE_BUFFER_BYTES (512 << 10)
#define MIN_MAP_ENTRIES 1024
#define MAX_MAP_ENTRIES (2U << 20)
/* While it waits for the helper, the loop checks this often whether to give up. */
#define HELPER_CHECK_INTERVAL (100 * MILLISECOND)
#define MAX_PRELOAD_TIME (30 * SECOND)
#define STANDBY_CHECK_INTERVAL (50 * MILLISECOND)
/* Until its predecessor has left the archive, a recorder keeps its samples in memory. */
#define MAX_WAIT_FOR_ARCHIVE (2 * MINUTE)

struct recorder {
	const struct record_options *options;
	struct target target;
	struct helper *helper;
	struct sampler *sampler;
	struct ring_buffer *ring;
	struct source_needs needs;
	struct sources sources;
	struct identities identities;
	struct monitor *monitor;
	struct objects objects;
	struct snapshots snapshots;
	struct kernel_names kernel;
	struct batch_writer writer;
	struct governor governor;
	VEC(struct batch) pending; /* drained but not yet named, oldest first */

	int64_t gives_up_at; /* on the archive, by the monotonic clock */
	int announcement;    /* to a successor, that sampling has ended */

	int signals;
	sigset_t original_mask;
	int stop_signal;
	bool command_got_signal;

	int64_t drained_at; /* the time of the last drain, on the monotonic clock */
	struct time_span span;
};

static int check_host(const struct record_options *options)
{
	autovec check_vec checks = {};

	checks_add_host(&checks, options->frequency, options->btf);

	bool failed = checks_have_failure(&checks);

	vec_each(check, &checks) {
		if (check->status == CHECK_FAILED)
			log_error("%s: %s. %s", check->name, check->finding, check->fix);
		else if (check->status == CHECK_WARNING && !failed)
			log_warning("%s: %s. %s", check->name, check->finding, check->fix);
	}
	return failed ? -EPERM : 0;
}

static int take_signals(struct recorder *recorder)
{
	sigset_t taken;

	sigemptyset(&taken);
	sigaddset(&taken, SIGINT);
	sigaddset(&taken, SIGTERM);
	sigaddset(&taken, SIGCHLD);
	/* Under nohup a hangup stays ignored. */
	if (signal(SIGHUP, SIG_IGN) != SIG_IGN) {
		signal(SIGHUP, SIG_DFL);
		sigaddset(&taken, SIGHUP);
	}
	sigprocmask(SIG_BLOCK, &taken, &recorder->original_mask);
	recorder->signals = signalfd(-1, &taken, SFD_CLOEXEC | SFD_NONBLOCK);

	/* A closed standard error or a limit on file size must not cost the last drain. */
	sigaddset(&taken, SIGPIPE);
	sigaddset(&taken, SIGXFSZ);
	sigprocmask(SIG_BLOCK, &taken, NULL);
	return recorder->signals < 0 ? fail(errno, "cannot wait for signals: %m") : 0;
}

static int take_event(void *context, void *event, size_t size)
{
	struct recorder *recorder = context;

	if (!sources_handle_event(&recorder->sources, event))
		intake_take_event(&recorder->objects, &recorder->snapshots, event);
	return 0;
}

/* The log has room for one drain and a second more, even if no two samples share a key. */
static uint32_t choose_map_entries(const struct recorder *recorder)
{
	uint64_t per_drain = libbpf_num_possible_cpus() * recorder->needs.samples_per_second *
			     ((recorder->options->drain + SECOND) / MILLISECOND) /
			     (SECOND / MILLISECOND);

	return MIN(MAX(per_drain, MIN_MAP_ENTRIES), MAX_MAP_ENTRIES);
}

static int load_programs(struct recorder *recorder)
{
	const struct record_options *options = recorder->options;
	struct sampler_settings *settings = &recorder->needs.sampler;

	settings->config.is_timed = options->budget.cpu_share > 0;
	settings->btf_path = btf_path_for(options->btf);
	settings->config.frame_pointers_only =
		options->frame_pointers_only || host_can_deadlock(settings->btf_path);
	settings->ring_bytes = options->ring_bytes;
	settings->map_entries = options->map_entries ?: choose_map_entries(recorder);

	int error = sampler_load(settings, &recorder->sampler);

	if (error)
		return fail(-error, "the kernel refuses the BPF programs: %s. %s", strerror(-error),
			    sampler_advice(error));
	objects_init(&recorder->objects, options, all_runtimes, recorder->sampler,
		     recorder->helper);
	snapshots_init(&recorder->snapshots, &recorder->objects);
	recorder->ring = ring_buffer__new(recorder->sampler->events, take_event, recorder, NULL);
	if (!recorder->ring)
		return fail(errno, "cannot map the ring buffer: %m. %s", sampler_advice(-ENOMEM));
	if (sources_load(&recorder->sources,
			 &(struct source_context){ &settings->config, recorder->sampler,
						   &recorder->objects, &recorder->kernel }))
		return -1;
	return helper_attach(recorder->helper, recorder->sampler->identify,
			     recorder->sampler->state);
}

/* Completes the metadata that the segments of each event share, and announces the recording. */
static void describe_recording(struct recorder *recorder)
{
	const struct record_options *options = recorder->options;
	autobuf struct buf how = {};
	struct utsname names;

	uname(&names);
	sources_describe(&recorder->sources, &how);

	const char *host = options->host ?: names.nodename;
	struct metadata *primary = &recorder->sources.events.at->metadata;

	vec_each(event, &recorder->sources.events) {
		struct metadata *metadata = &event->metadata;

		metadata->labels = json_incref(options->labels);
		metadata->slice_ns = metadata->slice_ns ?: options->slice;
		text_escape(metadata->host, sizeof(metadata->host), host, strlen(host));
		target_describe(&recorder->target, metadata->scope, sizeof(metadata->scope));
	}
	primary->facts = host_facts();
	if (!kernel_has_btf())
		json_object_set_new(primary->facts, BTF_FACT, json_false());
	if (!kernel_has_lock_tracepoints())
		json_object_set_new(primary->facts, LOCK_TRACEPOINTS_FACT, json_false());
	log_info("recording %s%s into %s", primary->scope, how.at, options->dir);
}

/* Sleeps until something happens or the deadline comes, and deals with what did. */
static void serve(struct recorder *recorder, int64_t deadline)
{
	struct questions *questions = &recorder->objects.questions;
	struct pollfd watched[5 + MAX_SCOPE_PIDS] = {
		{ questions->socket, POLLIN },
		{ recorder->signals, POLLIN },
		{ helper_fd(recorder->helper), POLLIN },
		{ ring_buffer__epoll_fd(recorder->ring), POLLIN },
		{ bpf_symbols_fd(recorder->kernel.bpf), POLLIN },
	};
	int64_t wait = MAX(MIN(deadline, questions_deadline(questions)) - monotonic_now(), 0);
	struct signalfd_siginfo signal;
	size_t count = 5;

	vec_each(process, &recorder->target.processes)
		watched[count++] = (struct pollfd){ *process, POLLIN };
	ppoll(watched, count, &(struct timespec){ wait / SECOND, wait % SECOND }, NULL);

	while (read(recorder->signals, &signal, sizeof(signal)) > 0) {
		if (signal.ssi_signo == SIGCHLD)
			continue;
		recorder->stop_signal = (int)signal.ssi_signo;
		/* A terminal signals the whole process group. */
		recorder->command_got_signal = signal.ssi_code == SI_KERNEL;
	}
	target_update(&recorder->target);
	bpf_symbols_poll(recorder->kernel.bpf);
	questions_prepare_poll(questions);
	ring_buffer__consume(recorder->ring);
	helper_poll(recorder->helper);
	questions_poll(questions, watched->revents);
	snapshots_finish(&recorder->snapshots, 0);
}

/* Whether names that were asked for by then, on the monotonic clock, may still come. */
static bool awaits_names(const struct recorder *recorder, int64_t asked_by)
{
	return helper_is_busy(recorder->helper, asked_by) ||
	       questions_are_open(&recorder->objects.questions, asked_by);
}

/* Serves until the helper is idle, the time limit has passed or a new signal comes. */
static void wait_for_helper(struct recorder *recorder, int64_t limit)
{
	int64_t start = monotonic_now();
	int earlier_signal = recorder->stop_signal;

	recorder->stop_signal = 0;
	while (!recorder->stop_signal && awaits_names(recorder, INT64_MAX) &&
	       monotonic_now() - start < limit) {
		if (monotonic_now() - start > SECOND)
			log_progress("flamelog: indexing programs and libraries...");
		serve(recorder, monotonic_now() + HELPER_CHECK_INTERVAL);
	}
	log_progress("%s", "");
	recorder->stop_signal = recorder->stop_signal ?: earlier_signal;
}

/*
 * Updates the offset with which BPF turns monotonic time into wall-clock time. NTP slews both
 * clocks alike, so the offset moves only when the wall clock is stepped.
 */
static void follow_wall_clock(struct sampler_state *state)
{
	int64_t before = monotonic_now(), wall = clock_read(CLOCK_REALTIME),
		after = monotonic_now();

	if (llabs(wall - before - state->wall_clock_offset) > MILLISECOND + after - before)
		state->wall_clock_offset = wall - before;
}

static void read_vitals(struct recorder *recorder, bool is_last)
{
	monitor_poll(recorder->monitor,
		     (struct reading_time){ monotonic_now(),
					    recorder->sampler->state->wall_clock_offset },
		     is_last);
}

/* Takes a batch out of the kernel, and leaves it to wait for its names. */
static void drain(struct recorder *recorder, bool is_last)
{
	struct sampler_state *state = recorder->sampler->state;
	uint64_t number = objects_next_batch(&recorder->objects);

	read_vitals(recorder, is_last);

	int64_t now = monotonic_now();
	struct batch batch = { .drain = {
				       .number = number,
				       .span = { recorder->drained_at + state->wall_clock_offset,
						 now + state->wall_clock_offset },
				       .time = now,
				       .is_last = is_last,
				       .max_rate = budget_rate(&recorder->governor.budget),
			       } };

	recorder->drained_at = now;
	recorder->span.end = batch.drain.span.end;
	sources_end_span(&recorder->sources, &batch);
	/* Nothing slow may come between these two, or one batch would mix the old and new time. */
	follow_wall_clock(state);
	sources_drain(&recorder->sources, &batch);
	governor_account(&recorder->governor, &batch);
	ring_buffer__consume(recorder->ring);
	batch_prepare(&recorder->writer, &batch, recorder->monitor);
	sources_complete(&recorder->sources, &batch);
	kernel_names_refresh(&recorder->kernel);
	batch.prepared_at = monotonic_now();
	vec_push(&recorder->pending, batch);
	service_notify(is_last ? "STOPPING=1" : "WATCHDOG=1");
}

static void write_pending(struct recorder *recorder, bool even_if_unnamed)
{
	while (recorder->pending.len && recorder->writer.queue) {
		struct batch *batch = recorder->pending.at;

		if (!even_if_unnamed && awaits_names(recorder, batch->prepared_at))
			return;
		snapshots_finish(&recorder->snapshots, batch->drain.number);
		batch_write(&recorder->writer, batch);
		objects_sweep(&recorder->objects, batch->drain.number);
		identities_sweep(&recorder->identities);
		sources_free_batch(&recorder->sources, batch);
		memmove(batch, batch + 1, --recorder->pending.len * sizeof(*batch));
		governor_tidy(&recorder->governor);
	}
}

/* Drains fall on multiples of the interval, so that a minute's file is finished as it ends. */
static int64_t next_drain(const struct recorder *recorder)
{
	int64_t wall = recorder->drained_at + recorder->sampler->state->wall_clock_offset;
	int64_t interval = recorder->options->drain;

	return recorder->drained_at + MIN(interval - wall % interval, MINUTE - wall % MINUTE);
}

/* Starts to write, if the recorder stood by and its predecessor has left. */
static int take_over_archive(struct recorder *recorder)
{
	const struct record_options *options = recorder->options;
	struct store *store;

	if (recorder->writer.queue || (succession_look(options->dir) == ARCHIVE_BEING_LEFT &&
				       monotonic_now() < recorder->gives_up_at))
		return 0;
	return store_open(options->dir, options->owner, &store)
		       ?: write_queue_start(store, &options->writing, &recorder->writer.queue);
}

static int write_last_samples(struct recorder *recorder)
{
	drain(recorder, true);
	if (recorder->writer.queue)
		recorder->announcement = succession_announce(recorder->options->dir);
	wait_for_helper(recorder, MAX_PRELOAD_TIME);
	while (!recorder->writer.queue) {
		serve(recorder, monotonic_now() + STANDBY_CHECK_INTERVAL);
		if (take_over_archive(recorder))
			return -1;
	}
	write_queue_expect_end(recorder->writer.queue);
	write_pending(recorder, true);
	return 0;
}

static int sample_until_done(struct recorder *recorder)
{
	int64_t end = recorder->options->duration
			      ? recorder->drained_at + recorder->options->duration
			      : INT64_MAX;

	service_notify("READY=1");
	while (!recorder->stop_signal && !recorder->target.has_ended && monotonic_now() < end) {
		if (take_over_archive(recorder))
			return -1;

		int64_t sources_due = sources_poll(&recorder->sources);
		int64_t deadline =
			MIN(MIN(next_drain(recorder), monitor_deadline(recorder->monitor)),
			    MIN(sources_due, end));

		serve(recorder, recorder->pending.len
					? MIN(deadline, monotonic_now() + HELPER_CHECK_INTERVAL)
					: deadline);
		if (monotonic_now() >= next_drain(recorder))
			drain(recorder, false);
		else
			read_vitals(recorder, false);
		write_pending(recorder, false);
	}
	return write_last_samples(recorder);
}

static void preload(struct recorder *recorder)
{
	const struct record_options *options = recorder->options;

	kernel_names_start(&recorder->kernel, recorder->helper);
	binaries_preload_vdso(&recorder->objects);
	if (options->command)
		preload_command(&recorder->objects, options->command[0]);
	vec_each(pid, &options->pids)
		preload_process(&recorder->objects, *pid);
	if (options->command || options->pids.len)
		wait_for_helper(recorder, MAX_PRELOAD_TIME);
}

/* Everything slow is done by now, so that little time passes between the two recordings. */
static void stand_by(struct recorder *recorder)
{
	const char *dir = recorder->options->dir;

	log_info("standing by until the other recorder leaves %s", dir);
	while (!recorder->stop_signal && succession_look(dir) == ARCHIVE_IN_USE)
		serve(recorder, monotonic_now() + STANDBY_CHECK_INTERVAL);
	recorder->gives_up_at = monotonic_now() + MAX_WAIT_FOR_ARCHIVE;
}

/*
 * Each CPU takes several descriptors, so this raises the limit on open files. The command is
 * started with the original limit.
 */
static int start_sampling(struct recorder *recorder)
{
	struct rlimit original, raised;

	getrlimit(RLIMIT_NOFILE, &original);
	raised = (struct rlimit){ original.rlim_max, original.rlim_max };
	setrlimit(RLIMIT_NOFILE, &raised);
	preload(recorder);
	if (!recorder->writer.queue)
		stand_by(recorder);
	if (recorder->stop_signal)
		return -EINTR;

	follow_wall_clock(recorder->sampler->state);
	governor_start(&recorder->governor);
	recorder->drained_at = monotonic_now();
	recorder->objects.monitor = recorder->monitor =
		monitor_start(&(struct monitor_settings){ recorder->options, &recorder->identities,
							  recorder->sampler->list_tasks,
							  target_cgroup_root(&recorder->target) },
			      recorder->sampler->state->wall_clock_offset);

	int error = sources_start(&recorder->sources);

	if (error)
		return error;
	describe_recording(recorder);
	setrlimit(RLIMIT_NOFILE, &original);
	error = target_start(&recorder->target, &recorder->original_mask);
	setrlimit(RLIMIT_NOFILE, &raised);
	if (!error)
		recorder->span.start =
			recorder->drained_at + recorder->sampler->state->wall_clock_offset;
	return error;
}

static void shut_down(struct recorder *recorder)
{
	vec_each(batch, &recorder->pending)
		sources_free_batch(&recorder->sources, batch);
	batch_writer_free(&recorder->writer);
	sources_close(&recorder->sources);
	helper_stop(recorder->helper);
	ring_buffer__free(recorder->ring);
	kernel_names_free(&recorder->kernel);
	snapshots_free(&recorder->snapshots);
	objects_free(&recorder->objects);
	sampler_free(recorder->sampler);
	monitor_stop(recorder->monitor);
	identities_free(&recorder->identities);
	vec_free(&recorder->pending);
	close_at(&recorder->announcement);
	close_at(&recorder->signals);
	target_close(&recorder->target);
}

static int set_up(struct recorder *recorder)
{
	const struct record_options *options = recorder->options;
	struct sampler_config *config = &recorder->needs.sampler.config;
	struct store *store = NULL;

	recorder->writer = (struct batch_writer){ &recorder->objects, &recorder->kernel,
						  &recorder->sources, &recorder->identities };
	if (check_host(options) ||
	    helper_start(&options->helper, &runtime_calls, &recorder->helper))
		return -1;
	recorder->identities.helper = recorder->helper;
	/* A target that does not exist should leave no archive behind. */
	if (target_open(&recorder->target, options, config))
		return -1;
	config->slice_ns = options->slice;
	if (sources_open(&recorder->sources, options, &recorder->needs))
		return -1;
	if (!(options->stands_by && succession_look(options->dir) != ARCHIVE_FREE) &&
	    store_open(options->dir, options->owner, &store))
		return -1;
	if (options->compact && !fork_child())
		options->compact(options->dir);
	/* An arena for each thread would keep what that thread has freed. */
	mallopt(M_ARENA_MAX, 1);
	/* A large host's buffers for one drain would leave holes in the heap, and be copied to
	 * grow. */
	mallopt(M_MMAP_THRESHOLD, LARGE_BUFFER_BYTES);
	mallopt(M_TRIM_THRESHOLD, 4 * LARGE_BUFFER_BYTES);

	int error = take_signals(recorder);

	if ((store && write_queue_start(store, &options->writing, &recorder->writer.queue)) ||
	    error || load_programs(recorder))
		return -1;
	own_release_start_memory();
	return governor_init(&recorder->governor, &recorder->objects, &recorder->kernel,
			     &recorder->needs);
}

/* Returns the status to exit with. */
static int finish_target(struct recorder *recorder)
{
	struct target *target = &recorder->target;

	/* A command that is ended because the time is up has not failed. */
	if (!recorder->stop_signal && target->command) {
		target_finish(target, SIGTERM);
		return EXIT_SUCCESS;
	}
	target_finish(target, recorder->command_got_signal ? 0 : recorder->stop_signal);
	return target->exit_status;
}

struct record_result record(const struct record_options *options)
{
	struct recorder recorder = { .options = options, .announcement = -1, .signals = -1 };
	struct batch_writer *writer = &recorder.writer;
	int error = set_up(&recorder) ?: start_sampling(&recorder) ?: sample_until_done(&recorder);
	struct write_totals written = write_queue_finish(writer->queue);
	struct record_result result = { .span = recorder.span,
					.stored = written.stored,
					.lost = writer->seen - MIN(writer->seen, written.stored),
					.cut = written.cut,
					.bytes = written.bytes,
					.is_budget_too_small = error == -ERANGE };

	result.exit_status = finish_target(&recorder);
	if (!result.exit_status && (error || written.is_failing))
		result.exit_status = EXIT_FAILURE;
	shut_down(&recorder);
	return result;
}
