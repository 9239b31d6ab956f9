/*
 * threads CASE SECONDS COUNT: threads that wait in a known way.
 *
 *   flip     sleeps for microseconds in one chain of calls, and then in another
 *   crowd    spins, and prints its time in the run queue by /proc/thread-self/schedstat
 *   pool     mostly idle threads, each woken about twice a minute, beside one at work
 *   brief    starts threads that live for 30 ms, and prints the seconds that they slept
 *   convoy   workers share a lock. In the middle third, `refresher` holds it for long
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "../burn.h"

static double started_at, seconds;
static pthread_mutex_t cache_lock = PTHREAD_MUTEX_INITIALIZER;

#define UNTIL_THE_END WHILE_BEFORE(CLOCK_MONOTONIC, started_at + seconds)

static void start(void *(*run)(void *), int count, pthread_t *threads)
{
	for (int i = 0; i < count; i++)
		pthread_create(&threads[i], NULL, run, NULL);
}

/* The two chains have frames of different sizes, so each overwrites the other's at other places. */
#define LINK(name, size, next)                 \
	static FRAME void name(void)           \
	{                                      \
		volatile char room[size] = {}; \
		next;                          \
		(void)room[0];                 \
	}

LINK(left_3, 16, usleep(1))
LINK(left_2, 200, left_3())
LINK(left_1, 48, left_2())
LINK(right_3, 120, usleep(1))
LINK(right_2, 16, right_3())
LINK(right_1, 96, right_2())

static FRAME void *flip(void *unused)
{
	prctl(PR_SET_TIMERSLACK, 10000);
	UNTIL_THE_END
	{
		left_1();
		right_1();
	}
	return NULL;
}

static FRAME void *crowd(void *unused)
{
	char line[128] = "";

	UNTIL_THE_END
	SPIN(100000)

	FILE *account = fopen("/proc/thread-self/schedstat", "r");

	if (account && fgets(line, sizeof(line), account))
		printf("%s", line);
	return NULL;
}

static FRAME void *rest_in_pool(void *unused)
{
	pthread_cond_t work = PTHREAD_COND_INITIALIZER;
	pthread_mutex_t own = PTHREAD_MUTEX_INITIALIZER;

	prctl(PR_SET_NAME, "pool");
	pthread_mutex_lock(&own);
	UNTIL_THE_END
	{
		struct timespec next = { time(NULL) + 1 + lrand48() % 60, lrand48() % 1000000000 };

		pthread_cond_timedwait(&work, &own, &next);
		SPIN(20000)
	}
	return NULL;
}

static FRAME void serve(void)
{
	UNTIL_THE_END
	{
		SPIN(2000000)
		usleep(5000);
	}
}

static FRAME void *nap(void *unused)
{
	pthread_mutex_lock(&cache_lock);
	pthread_mutex_unlock(&cache_lock);
	return NULL;
}

static void start_brief_threads(int count, pthread_t *threads)
{
	double slept = 0;

	UNTIL_THE_END
	{
		pthread_mutex_lock(&cache_lock);
		start(nap, count, threads);

		double before = seconds_on(CLOCK_MONOTONIC);

		usleep(2000 + lrand48() % 56000);
		slept += count * (seconds_on(CLOCK_MONOTONIC) - before);
		pthread_mutex_unlock(&cache_lock);
		for (int i = 0; i < count; i++)
			pthread_join(threads[i], NULL);
	}
	printf("%f\n", slept);
}

static FRAME void rebuild_cache(void)
{
	BURN(0.05)
}

static FRAME void use_cache(int is_stale)
{
	pthread_mutex_lock(&cache_lock);
	if (is_stale)
		rebuild_cache();
	pthread_mutex_unlock(&cache_lock);
}

static FRAME void *work_with_cache(void *unused)
{
	prctl(PR_SET_NAME, "worker");
	UNTIL_THE_END
	{
		use_cache(0);
		usleep(2000);
	}
	return NULL;
}

static FRAME void refresh_cache(void)
{
	prctl(PR_SET_NAME, "refresher");
	usleep((useconds_t)(seconds / 3 * 1e6));
	printf("%f ", seconds_on(CLOCK_REALTIME));
	WHILE_BEFORE(CLOCK_MONOTONIC, started_at + 2 * seconds / 3) {
		use_cache(1);
		usleep(1000);
	}
	printf("%f\n", seconds_on(CLOCK_REALTIME));
}

int main(int argc, char **argv)
{
	const char *name = argv[1];
	int count = (int)strtol(argv[3], NULL, 10);
	pthread_t threads[count];

	seconds = strtod(argv[2], NULL);
	started_at = seconds_on(CLOCK_MONOTONIC);
	if (!strcmp(name, "brief")) {
		start_brief_threads(count, threads);
		return 0;
	}
	if (!strcmp(name, "pool")) {
		start(rest_in_pool, count, threads);
		serve();
		return 0;
	}
	start(!strcmp(name, "flip")    ? flip
	      : !strcmp(name, "crowd") ? crowd
				       : work_with_cache,
	      count, threads);
	if (!strcmp(name, "convoy"))
		refresh_cache();
	for (int i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
