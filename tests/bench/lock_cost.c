/*
 * lock_cost ROUNDS HOLDERS: what the lock tracer costs a storm of flock() calls in this
 * process. Each call walks the file's other holders under its spinlock.
 * A shared machine's speed changes within seconds, so the storm never stops, and short
 * turns with and without the tracer alternate. Prints three numbers for each round: the
 * calls a second with the tracer armed, and twice without it.
 */
#include <err.h>
#include <pthread.h>
#include <sys/file.h>

#include "base/clock.h"
#include "record/sources/locks/tracer.h"

#define THREADS 2
#define ARMED_TURN (1100 * MILLISECOND)
#define TURN (300 * MILLISECOND)

static struct worker {
	int file;
	uint64_t calls;
} __attribute__((aligned(128))) workers[THREADS];

static void *storm(void *context)
{
	struct worker *worker = context;

	while (!flock(worker->file, worker->calls % 2 ? LOCK_UN : LOCK_SH))
		__atomic_store_n(&worker->calls, worker->calls + 1, __ATOMIC_RELAXED);
	err(1, "flock");
}

static uint64_t count_calls(void)
{
	uint64_t calls = 0;

	for (int i = 0; i < THREADS; i++)
		calls += __atomic_load_n(&workers[i].calls, __ATOMIC_RELAXED);
	return calls;
}

static double take_turn(struct lock_tracer *tracer, int64_t length)
{
	int64_t start = monotonic_now(), end = start + length;
	uint64_t before = count_calls();

	while (monotonic_now() < end) {
		int64_t due = lock_tracer_poll(tracer), wait = MIN(due, end) - monotonic_now();

		usleep(MAX(wait, 0) / 1000);
	}
	return (double)(count_calls() - before) * SECOND / (double)(monotonic_now() - start);
}

int main(int argc, char **argv)
{
	struct record_options options = { .drain = 5 * SECOND };
	struct sampler_config config = { SECOND, .scope = SCOPE_PIDS, .scope_pids = { getpid() } };
	autofree char *path = must_asprintf("/proc/self/fd/%d", fileno(tmpfile()));
	struct sampler_state state = {};
	struct lock_tracer *tracer;
	uint64_t traced = 0;
	pthread_t thread;

	if (argc != 3 || lock_tracer_load(&options, &config, &state, &tracer))
		return 1;
	for (long holders = strtol(argv[2], NULL, 10); holders--;)
		flock(open(path, O_RDONLY), LOCK_SH);
	for (int i = 0; i < THREADS; i++) {
		workers[i].file = open(path, O_RDONLY);
		pthread_create(&thread, NULL, storm, &workers[i]);
	}
	for (long round = strtol(argv[1], NULL, 10); round--;) {
		CLEANUP(drained_waits_free) struct drained_waits waits;
		double before = take_turn(tracer, TURN);

		if (lock_tracer_arm(tracer))
			exit(1);

		double armed = take_turn(tracer, ARMED_TURN);

		lock_tracer_disarm(tracer);
		printf("%.0f %.0f %.0f\n", armed, before, take_turn(tracer, TURN));
		lock_tracer_switch_tables(tracer);
		lock_tracer_collect(tracer, ALL_TIME, &waits);
		traced += waits.sums.len;
	}
	if (!traced)
		errx(1, "no wait was traced");
	return 0;
}
