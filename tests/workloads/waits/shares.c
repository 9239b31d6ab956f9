/*
 * shares SECONDS: runs, sleeps, waits for a lock and syncs a file, in turns of random lengths. It
 * then prints the seconds that it spent in each function.
 */
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "../burn.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static sem_t asked, held;
static double hold_for;
static int file;

static void *hold(void *unused)
{
	prctl(PR_SET_NAME, "holder");
	while (!sem_wait(&asked)) {
		pthread_mutex_lock(&mutex);
		sem_post(&held);
		usleep((useconds_t)(hold_for * 1e6));
		pthread_mutex_unlock(&mutex);
	}
	return NULL;
}

static FRAME void running(double seconds)
{
	WHILE_BEFORE(CLOCK_MONOTONIC, seconds_on(CLOCK_MONOTONIC) + seconds)
		SPIN(100000)
}

static FRAME void sleeping(double seconds)
{
	usleep((useconds_t)(seconds * 1e6));
}

static FRAME void locking(double seconds)
{
	hold_for = seconds;
	sem_post(&asked);
	sem_wait(&held);
	pthread_mutex_lock(&mutex);
	pthread_mutex_unlock(&mutex);
}

static FRAME void syncing(double seconds)
{
	static char block[4096];

	WHILE_BEFORE(CLOCK_MONOTONIC, seconds_on(CLOCK_MONOTONIC) + seconds)
		if (pwrite(file, block, sizeof(block), 0) < 0 || fsync(file))
			exit(1);
}

int main(int argc, char **argv)
{
	struct {
		const char *name;
		void (*run)(double seconds);
		double share, spent;
	} parts[] = { { "running", running, 0.2 },
		      { "sleeping", sleeping, 0.35 },
		      { "locking", locking, 0.3 },
		      { "syncing", syncing, 0.15 } };
	pthread_t holder;

	file = open("synced", O_WRONLY | O_CREAT, 0600);
	sem_init(&asked, 0, 0);
	sem_init(&held, 0, 0);
	pthread_create(&holder, NULL, hold, NULL);
	WHILE_BEFORE(CLOCK_MONOTONIC, seconds_on(CLOCK_MONOTONIC) + strtod(argv[1], NULL)) {
		for (int i = 0; i < 4; i++) {
			double start = seconds_on(CLOCK_MONOTONIC);

			parts[i].run(parts[i].share * (0.2 + 0.2 * drand48()));
			parts[i].spent += seconds_on(CLOCK_MONOTONIC) - start;
		}
	}
	for (int i = 0; i < 4; i++)
		printf("%s %f\n", parts[i].name, parts[i].spent);
	return 0;
}
