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
#include "record/locks/tracer.h"

#define THREADS 2
#define TURN (40 * MILLISECOND)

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

static double take_turn(void)
{
	/* Attaching and detaching patch the kernel's code, which stalls every CPU for a moment. */
	usleep(TURN / 1000 / 2);

	int64_t start = monotonic_now();
	uint64_t before = count_calls();

	usleep(TURN / 1000);
	return (double)(count_calls() - before) * SECOND / (double)(monotonic_now() - start);
}

int main(int argc, char **argv)
{
	/* It is armed for a third of each second, so a third of the budget is the usual rate. */
	struct record_options options = { .drain = SECOND,
					  .locks.budget = DEFAULT_LOCK_BUDGET / 3 + 1 };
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
		CLEANUP(lock_harvest_free) struct lock_harvest harvest;
		double before = take_turn();

		if (lock_tracer_arm(tracer))
			exit(1);

		double armed = take_turn();

		lock_tracer_disarm(tracer);
		printf("%.0f %.0f %.0f\n", armed, before, take_turn());
		lock_tracer_switch_tables(tracer);
		lock_tracer_drain(tracer, ALL_TIME, &harvest);
		traced += harvest.sums.len;
	}
	if (!traced)
		errx(1, "no wait was traced");
	return 0;
}
