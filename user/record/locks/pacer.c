#include "record/locks/pacer.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>

#include "base/clock.h"
#include "base/log.h"

/* Waits a second, on all CPUs, at which the tracepoints cost one hot lock about 1%. */
#define CALM_RATE 30000
#define MAX_SCALE 10
#define PERIOD (500 * MILLISECOND)
#define CALM_CHECK (100 * MILLISECOND)
#define OPEN_WAITS_CHECK (10 * MILLISECOND)

static uint64_t count_hits(const struct pacer *pacer)
{
	size_t cpus = libbpf_num_possible_cpus();
	autofree struct lock_gate *gates = must_calloc(cpus, sizeof(*gates));
	uint64_t hits = 0;

	bpf_map_lookup_elem(pacer->gates, &(__u32){ 0 }, gates);
	while (cpus--)
		hits += gates[cpus].hits;
	return hits;
}

static int attach(int *link, const char *tracepoint, int program)
{
	if (*link < 0)
		*link = bpf_raw_tracepoint_open(tracepoint, program);
	return MIN(*link, 0);
}

static void detach(struct pacer *pacer)
{
	close_at(&pacer->begin_link);
	close_at(&pacer->end_link);
}

static int open_window(struct pacer *pacer)
{
	/* The ends of the waits that were open when it was last detached were never seen. */
	if (pacer->end_link < 0)
		memset(pacer->waiters, 0, OPEN_WAIT_SLOTS * sizeof(*pacer->waiters));

	int error = attach(&pacer->end_link, "contention_end", pacer->end_program)
			    ?: attach(&pacer->begin_link, "contention_begin", pacer->begin_program);

	if (error) {
		pacer_disarm(pacer);
		return fail(-error,
			    "cannot attach to the lock tracepoints: %s. Record without --locks; "
			    "`flamelog locks` still shows spinning",
			    strerror(-error));
	}
	pacer->is_open = true;
	pacer->hits_before = count_hits(pacer);
	pacer->opens_at = monotonic_now();
	/* BPF ends the window itself, since the recorder may be busy then. */
	pacer->window->scale = pacer->scale;
	__atomic_store_n(&pacer->window->closes_at,
			 pacer->scale > 1 ? pacer->opens_at + pacer->length : INT64_MAX,
			 __ATOMIC_RELEASE);
	return 0;
}

int pacer_arm(struct pacer *pacer)
{
	if (pacer->is_armed)
		return 0;
	pacer->is_armed = true;
	pacer->scale = 1;
	pacer->length = CALM_CHECK;
	return open_window(pacer);
}

void pacer_disarm(struct pacer *pacer)
{
	pacer->is_armed = false;
	pacer->window->closes_at = 0;
	detach(pacer);
}

static void close_window(struct pacer *pacer, int64_t now)
{
	uint64_t rate = (count_hits(pacer) - pacer->hits_before) * (SECOND / MILLISECOND) /
			MAX((now - pacer->opens_at) / MILLISECOND, 1);
	int64_t start = pacer->scale > 1 ? MAX(pacer->period_end, now - PERIOD) : now;

	pacer->is_open = false;
	pacer->scale = MIN(1 + rate / CALM_RATE, MAX_SCALE);
	pacer->length = pacer->scale > 1 ? PERIOD / pacer->scale : CALM_CHECK;
	pacer->period_end = start + PERIOD;
	pacer->opens_at = start;
	if (pacer->scale > 1) {
		pacer->opens_at += (int64_t)(drand48() * (double)(PERIOD - pacer->length));
		pacer->window->closes_at = 0;
	}
}

static bool has_open_waits(const struct pacer *pacer)
{
	for (size_t slot = 0; slot < OPEN_WAIT_SLOTS; slot++)
		if (pacer->waiters[slot])
			return true;
	return false;
}

int64_t pacer_poll(struct pacer *pacer)
{
	if (!pacer->is_armed || !pacer->thins_storms)
		return INT64_MAX;
	if (pacer->is_open && monotonic_now() >= pacer->opens_at + pacer->length)
		close_window(pacer, monotonic_now());
	if (!pacer->is_open && monotonic_now() >= pacer->opens_at && open_window(pacer))
		return INT64_MAX;
	if (pacer->is_open)
		return pacer->opens_at + pacer->length;
	/* Waits that began in the window are seen to their end, or the long ones would be missed.
	 */
	if (pacer->end_link >= 0 && has_open_waits(pacer))
		return MIN(pacer->opens_at, monotonic_now() + OPEN_WAITS_CHECK);
	detach(pacer);
	return pacer->opens_at;
}
