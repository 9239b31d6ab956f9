#include "base/parallel.h"

#include <pthread.h>
#include <sched.h>

/* One thread consumes all the results, and it cannot keep up with more workers than this. */
#define MAX_WORKERS 16

struct pool {
	const struct parallel_work *work;
	pthread_mutex_t lock;
	pthread_cond_t changed;
	size_t started, consumed, window;
	struct {
		void *result;
		bool is_ready;
	} slots[MAX_WORKERS + 1];
};

static void *run_worker(void *argument)
{
	struct pool *pool = argument;

	pthread_mutex_lock(&pool->lock);
	while (pool->started < pool->work->count) {
		if (pool->started == pool->consumed + pool->window) {
			pthread_cond_wait(&pool->changed, &pool->lock);
			continue;
		}

		size_t number = pool->started++;

		pthread_mutex_unlock(&pool->lock);

		void *result = pool->work->produce(pool->work->context, number);

		pthread_mutex_lock(&pool->lock);
		pool->slots[number % pool->window].result = result;
		pool->slots[number % pool->window].is_ready = true;
		pthread_cond_broadcast(&pool->changed);
	}
	pthread_mutex_unlock(&pool->lock);
	return NULL;
}

static void *wait_for_next(struct pool *pool)
{
	size_t slot = pool->consumed % pool->window;

	pthread_mutex_lock(&pool->lock);
	while (!pool->slots[slot].is_ready)
		pthread_cond_wait(&pool->changed, &pool->lock);

	void *result = pool->slots[slot].result;

	pool->slots[slot].is_ready = false;
	pool->consumed++;
	pthread_cond_broadcast(&pool->changed);
	pthread_mutex_unlock(&pool->lock);
	return result;
}

size_t parallel_width(void)
{
	cpu_set_t cpus;
	int count = sched_getaffinity(0, sizeof(cpus), &cpus) ? MAX_WORKERS : CPU_COUNT(&cpus);

	return MIN(count, MAX_WORKERS);
}

void parallel_run(const struct parallel_work *work)
{
	size_t wanted = MIN(MIN(parallel_width(), work->most_workers ?: SIZE_MAX), work->count),
	       workers = 0;
	struct pool pool = { work, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER,
			     .window = wanted + 1 };
	pthread_t threads[MAX_WORKERS];

	while (wanted > 1 && workers < wanted &&
	       !pthread_create(&threads[workers], NULL, run_worker, &pool))
		workers++;
	for (size_t number = 0; number < work->count; number++)
		work->consume(work->context, number,
			      workers ? wait_for_next(&pool)
				      : work->produce(work->context, number));
	while (workers)
		pthread_join(threads[--workers], NULL);
}
