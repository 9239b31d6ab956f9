#include "record/vitals/task_watch.h"

#include <bpf/bpf.h>

#include "base/clock.h"
#include "base/io.h"

/* A thread gets points if it was runnable over 1/100 of the time, and a process over 1/1000. */
#define THREAD_DIVISOR 100
#define PROCESS_DIVISOR 1000
#define MAX_LISTING_BYTES (64U << 20)

int task_watch_start(struct task_watch *watch, int program, struct vitals *out)
{
	*watch = (struct task_watch){ out, bpf_link_create(program, 0, BPF_TRACE_ITER, NULL) };
	return MIN(watch->iterator, 0);
}

static void free_list(struct task_list *list)
{
	dict_free(&list->ids);
	vec_free(&list->times);
}

void task_watch_free(struct task_watch *watch)
{
	close_at(&watch->iterator);
	free_list(&watch->threads);
	free_list(&watch->processes);
	dict_free(&watch->sampled);
	dict_free(&watch->sampled_before);
}

void task_watch_note_sample(struct task_watch *watch, uint32_t pid)
{
	dict_add(&watch->sampled, &pid, sizeof(pid));
}

void task_watch_end_minute(struct task_watch *watch)
{
	dict_free(&watch->sampled_before);
	watch->sampled_before = watch->sampled;
	watch->sampled = (struct dict){};
}

static struct task_times *entry_for(struct task_list *list, uint32_t id)
{
	return vec_grow_to(&list->times, dict_add(&list->ids, &id, sizeof(id)));
}

/*
 * Returns the task's times in the last listing. They are all zeroes for a task that has started
 * since, and NULL for an older one that was not listed, whose growth is unknown.
 */
static const struct task_times *find_earlier(const struct task_watch *watch,
					     const struct task_list *list,
					     const struct task_times *now)
{
	static const struct task_times newborn;
	uint32_t number = dict_find(&list->ids, &now->tid, sizeof(now->tid));

	if (number != DICT_MISSING && list->times.at[number].start_time == now->start_time)
		return &list->times.at[number];
	return watch->listed_at && (int64_t)now->start_time >= watch->listed_at ? &newborn : NULL;
}

static void add_times(struct cpu_times *to, const struct cpu_times *more)
{
	to->run += more->run;
	to->user += more->user;
	to->system += more->system;
	to->guest += more->guest;
}

/*
 * Returns how much a total has grown, and keeps it from falling. A process's total dips when one of
 * its threads exits during a listing, and recovers in the next.
 */
static uint64_t growth(__u64 *total, uint64_t earlier)
{
	*total = MAX(*total, earlier);
	return *total - earlier;
}

static uint64_t round_to_ms(double nanoseconds)
{
	return (uint64_t)(nanoseconds / MILLISECOND + 0.5) * MILLISECOND;
}

/*
 * Splits the exact running time into user, system and guest by the timer's ticks, as the kernel
 * does.
 */
static void split_time(struct cpu_times *now, const struct cpu_times *earlier, uint64_t *figures)
{
	double run = (double)growth(&now->run, earlier->run);
	struct cpu_times ticks = { .user = growth(&now->user, earlier->user),
				   .system = growth(&now->system, earlier->system),
				   .guest = growth(&now->guest, earlier->guest) };

	if (!ticks.user && !ticks.system)
		ticks = *now;

	double all = (double)MAX(ticks.user + ticks.system, 1);

	figures[TASK_SYS] = round_to_ms(run * (double)ticks.system / all);
	figures[TASK_GUEST] = round_to_ms(run * (double)MIN(ticks.guest, ticks.user) / all);
	figures[TASK_USR] =
		round_to_ms(run) - MIN(round_to_ms(run), figures[TASK_SYS] + figures[TASK_GUEST]);
}

static uint64_t busy_time(const uint64_t *figures)
{
	return figures[TASK_USR] + figures[TASK_SYS] + figures[TASK_GUEST] +
	       (figures[TASK_WAIT] == WAIT_UNKNOWN ? 0 : figures[TASK_WAIT]);
}

static void add_points(const struct task_watch *watch, enum vital first, const char *subject,
		       const struct task_times *task, const uint64_t *figures,
		       struct time_span span)
{
	char name[COMM_SIZE + 1] = "";

	for (int figure = 0; figure < TASK_FIGURE_COUNT; figure++)
		if (figures[figure] != WAIT_UNKNOWN && (figure != TASK_GUEST || task->own.guest))
			vitals_add(watch->out, first + figure, subject, span, figures[figure]);
	memcpy(name, task->comm, COMM_SIZE);
	vitals_add_text(watch->out, first + TASK_FIGURE_COUNT, subject, span, name);
}

/*
 * Adds a thread's points, and adds the thread to its process. The kernel keeps no total of a
 * process's waits or migrations, so for those the process's entry sums the threads' growth.
 */
static void add_thread(const struct task_watch *watch, struct task_times *thread,
		       struct task_times *process, struct time_span span)
{
	const struct task_times *earlier = find_earlier(watch, &watch->threads, thread);
	uint64_t figures[TASK_FIGURE_COUNT];

	if (thread->tid == thread->pid) {
		process->pid = process->tid = thread->pid;
		process->start_time = thread->start_time;
		memcpy(process->comm, thread->comm, COMM_SIZE);
	}
	add_times(&process->own, &thread->own);
	add_times(&process->own, &thread->exited);
	if (!earlier)
		return;

	bool has_wait = thread->wait != WAIT_UNKNOWN;
	uint64_t wait = has_wait ? growth(&thread->wait, earlier->wait) : 0;

	split_time(&thread->own, &earlier->own, figures);
	figures[TASK_WAIT] = has_wait ? round_to_ms((double)wait) : WAIT_UNKNOWN;
	figures[TASK_MIGRATIONS] = growth(&thread->migrations, earlier->migrations);
	process->wait = has_wait ? process->wait + wait : WAIT_UNKNOWN;
	process->migrations += figures[TASK_MIGRATIONS];
	if (busy_time(figures) * THREAD_DIVISOR > (uint64_t)span_length(span)) {
		autofree char *subject = must_asprintf("%u/%u", thread->pid, thread->tid);

		add_points(watch, VITAL_THREAD_USR, subject, thread, figures, span);
	}
}

static bool was_sampled(const struct task_watch *watch, uint32_t pid)
{
	return dict_find(&watch->sampled, &pid, sizeof(pid)) != DICT_MISSING ||
	       dict_find(&watch->sampled_before, &pid, sizeof(pid)) != DICT_MISSING;
}

static void add_process(const struct task_watch *watch, struct task_times *process,
			struct time_span span)
{
	const struct task_times *earlier = find_earlier(watch, &watch->processes, process);
	uint64_t figures[TASK_FIGURE_COUNT];

	if (!earlier || !process->pid)
		return;
	split_time(&process->own, &earlier->own, figures);
	figures[TASK_WAIT] =
		process->wait == WAIT_UNKNOWN ? WAIT_UNKNOWN : round_to_ms((double)process->wait);
	figures[TASK_MIGRATIONS] = process->migrations;
	if (busy_time(figures) * PROCESS_DIVISOR <= (uint64_t)span_length(span) &&
	    !was_sampled(watch, process->pid))
		return;

	autofree char *subject = must_asprintf("%u", process->pid);
	autofree char *sizes = read_text("/proc/%u/statm", process->pid);
	uint64_t pages = sizes ? strtoull(strchrnul(sizes, ' '), NULL, 10) : 0;

	add_points(watch, VITAL_PROCESS_USR, subject, process, figures, span);
	if (pages)
		vitals_add(watch->out, VITAL_PROCESS_RESIDENT, subject, span,
			   pages * getpagesize());
}

void task_watch_read(struct task_watch *watch, struct time_span span)
{
	autoclose int listing = watch->iterator < 0 ? -1 : bpf_iter_create(watch->iterator);
	struct task_list threads = {}, processes = {};
	int64_t started = monotonic_now();
	autobuf struct buf bytes = {};
	bool is_whole = listing >= 0 && !read_all(listing, MAX_LISTING_BYTES, &bytes);

	for (size_t i = 0; is_whole && i < bytes.len / sizeof(struct task_times); i++) {
		const struct task_times *listed = (struct task_times *)bytes.at + i;
		struct task_times *thread = entry_for(&threads, listed->tid);

		*thread = *listed;
		add_thread(watch, thread, entry_for(&processes, thread->pid), span);
	}
	vec_each(process, &processes.times)
		add_process(watch, process, span);
	free_list(&watch->threads);
	free_list(&watch->processes);
	watch->threads = threads;
	watch->processes = processes;
	watch->listed_at = is_whole ? started : 0;
}
