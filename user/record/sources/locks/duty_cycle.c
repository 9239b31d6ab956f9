#include "record/sources/locks/duty_cycle.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>

#include "base/clock.h"
#include "base/log.h"

/* At this many waits a second, over all CPUs, the tracepoints slow one hot lock by about 1%. */
#define CALM_RATE 30000
#define MAX_SCALE 10
#define PERIOD (500 * MILLISECOND)
/* Below CALM_RATE one window follows another without a gap, and each is this long. */
#define CALM_CHECK (100 * MILLISECOND)
#define OPEN_WAITS_CHECK (10 * MILLISECOND)

static uint64_t count_hits(const struct duty_cycle *cycle)
{
	size_t cpus = libbpf_num_possible_cpus();
	autofree struct lock_sampling *of_cpus = must_calloc(cpus, sizeof(*of_cpus));
	uint64_t hits = 0;

	bpf_map_lookup_elem(cycle->sampling_map, &(__u32){ 0 }, of_cpus);
	while (cpus--)
		hits += of_cpus[cpus].hits;
	return hits;
}

static int attach(int *link, const char *tracepoint, int program)
{
	if (*link < 0)
		*link = bpf_raw_tracepoint_open(tracepoint, program);
	return MIN(*link, 0);
}

static void detach(struct duty_cycle *cycle)
{
	close_at(&cycle->begin_link);
	close_at(&cycle->end_link);
}

static int open_window(struct duty_cycle *cycle)
{
	/* Waits that were open when the programs were detached would keep their slots for ever. */
	if (cycle->end_link < 0)
		memset(cycle->waiters, 0, OPEN_WAIT_SLOTS * sizeof(*cycle->waiters));

	int error = attach(&cycle->end_link, "contention_end", cycle->end_program)
			    ?: attach(&cycle->begin_link, "contention_begin", cycle->begin_program);

	if (error) {
		duty_cycle_disarm(cycle);
		return fail(-error,
			    "cannot attach to the lock tracepoints: %s. Record without --locks; "
			    "`flamelog locks` still shows spinning",
			    strerror(-error));
	}
	cycle->is_open = true;
	cycle->hits_before = count_hits(cycle);
	cycle->opens_at = monotonic_now();
	/* BPF ends the window itself, since the recorder may be busy then. */
	cycle->window->scale = cycle->scale;
	__atomic_store_n(&cycle->window->closes_at,
			 cycle->scale > 1 ? cycle->opens_at + cycle->length : INT64_MAX,
			 __ATOMIC_RELEASE);
	return 0;
}

int duty_cycle_arm(struct duty_cycle *cycle)
{
	if (cycle->is_armed)
		return 0;
	cycle->is_armed = true;
	cycle->scale = 1;
	cycle->length = CALM_CHECK;
	return open_window(cycle);
}

void duty_cycle_disarm(struct duty_cycle *cycle)
{
	cycle->is_armed = false;
	cycle->window->closes_at = 0;
	detach(cycle);
}

/* Plans the next window from the rate of waits in this one. */
static void close_window(struct duty_cycle *cycle, int64_t now)
{
	uint64_t rate = (count_hits(cycle) - cycle->hits_before) * (SECOND / MILLISECOND) /
			MAX((now - cycle->opens_at) / MILLISECOND, 1);
	int64_t start = cycle->scale > 1 ? MAX(cycle->period_end, now - PERIOD) : now;

	cycle->is_open = false;
	cycle->scale = MIN(1 + rate / CALM_RATE, MAX_SCALE);
	cycle->length = cycle->scale > 1 ? PERIOD / cycle->scale : CALM_CHECK;
	cycle->period_end = start + PERIOD;
	cycle->opens_at = start;
	if (cycle->scale > 1) {
		cycle->opens_at += (int64_t)(drand48() * (double)(PERIOD - cycle->length));
		cycle->window->closes_at = 0;
	}
}

static bool has_open_waits(const struct duty_cycle *cycle)
{
	for (size_t slot = 0; slot < OPEN_WAIT_SLOTS; slot++)
		if (cycle->waiters[slot])
			return true;
	return false;
}

int64_t duty_cycle_poll(struct duty_cycle *cycle)
{
	if (!cycle->is_armed || !cycle->is_limited)
		return INT64_MAX;
	if (cycle->is_open && monotonic_now() >= cycle->opens_at + cycle->length)
		close_window(cycle, monotonic_now());
	if (!cycle->is_open && monotonic_now() >= cycle->opens_at && open_window(cycle))
		return INT64_MAX;
	if (cycle->is_open)
		return cycle->opens_at + cycle->length;
	/* The programs stay until the open waits have ended, or long waits would be missed. */
	if (cycle->end_link >= 0 && has_open_waits(cycle))
		return MIN(cycle->opens_at, monotonic_now() + OPEN_WAITS_CHECK);
	detach(cycle);
	return cycle->opens_at;
}
