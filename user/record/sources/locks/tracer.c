#include "record/sources/locks/tracer.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <linux/random.h>
#include <sys/mman.h>
#include <sys/random.h>

#include "base/clock.h"
#include "base/log.h"
#include "locks.skel.h"
#include "record/kernel/btf.h"
#include "record/kernel/sampler.h"
#include "record/sources/locks/duty_cycle.h"

#define MIN_BUDGET 10
#define MIN_SUM_SLOTS 4096
#define DEFAULT_MAX_SUM_SLOTS 32768
#define MAX_SUM_SLOTS 262144

struct lock_tracer {
	struct locks_bpf *skeleton;
	const struct sampler_state *sampler_state;
	struct lock_config config;
	struct lock_sum *sums;
	struct lock_stack *stacks;
	struct duty_cycle cycle;
	bool was_armed; /* at any time since the last drain */
	uint64_t secret;
};

/* Sizes the table of sums to stay under half full, even if no two traced waits share a sum. */
static struct lock_config choose_sizes(const struct record_options *options)
{
	uint64_t budget = options->locks.budget;
	uint64_t slots_for_each = 2 * (options->drain / SECOND + 1) * libbpf_num_possible_cpus();
	uint32_t slots = MIN_SUM_SLOTS;

	if (!budget)
		budget = MAX(MIN(DEFAULT_MAX_SUM_SLOTS / slots_for_each, DEFAULT_LOCK_BUDGET),
			     MIN_BUDGET);
	while (slots < MIN(budget * slots_for_each, MAX_SUM_SLOTS))
		slots *= 2;
	return (struct lock_config){ budget == NO_LOCK_BUDGET ? 0 : budget, slots };
}

static size_t table_size(const struct bpf_map *map)
{
	return (size_t)bpf_map__max_entries(map) * bpf_map__value_size(map);
}

static void *map_table(const struct bpf_map *map)
{
	void *table = mmap(NULL, table_size(map), PROT_READ | PROT_WRITE, MAP_SHARED,
			   bpf_map__fd(map), 0);

	return table == MAP_FAILED ? NULL : table;
}

static int load(struct lock_tracer *tracer, const struct sampler_config *config,
		const char *btf_path)
{
	struct bpf_object_open_opts options = { .sz = sizeof(options),
						.btf_custom_path = btf_path };
	struct locks_bpf *skeleton = tracer->skeleton = locks_bpf__open_opts(&options);

	if (!skeleton)
		return -ENOMEM;
	skeleton->rodata->config = *config;
	skeleton->rodata->lock_config = tracer->config;
	bpf_map__set_max_entries(skeleton->maps.lock_sums, 2 * tracer->config.sum_slots);

	int error = locks_bpf__load(skeleton);

	if (error)
		return error;
	tracer->cycle = (struct duty_cycle){ bpf_program__fd(skeleton->progs.wait_begins),
					     bpf_program__fd(skeleton->progs.wait_ends),
					     bpf_map__fd(skeleton->maps.lock_sampling_map),
					     &skeleton->bss->window,
					     skeleton->bss->waiters,
					     .is_limited = tracer->config.budget,
					     .begin_link = -1,
					     .end_link = -1 };
	tracer->sums = map_table(skeleton->maps.lock_sums);
	tracer->stacks = map_table(skeleton->maps.lock_stacks);
	if (!tracer->sums || !tracer->stacks)
		return -ENOMEM;
	return getrandom(&tracer->secret, sizeof(tracer->secret), GRND_INSECURE) < 0 ? -errno : 0;
}

int lock_tracer_load(const struct record_options *options, const struct sampler_config *config,
		     const struct sampler_state *state, struct lock_tracer **loaded)
{
	struct lock_tracer *tracer = must_calloc(1, sizeof(*tracer));

	*tracer = (struct lock_tracer){ .sampler_state = state, .config = choose_sizes(options) };

	int error = load(tracer, config, btf_path_for(options->btf));

	if (error) {
		lock_tracer_free(tracer);
		return fail(-error, "the kernel refuses the lock tracer: %s. %s", strerror(-error),
			    sampler_advice(error));
	}
	*loaded = tracer;
	return 0;
}

/* The tracer is a BPF object of its own, so it needs a copy of what the recorder keeps changing. */
static void follow_sampler(struct lock_tracer *tracer)
{
	struct sampler_state *state = &tracer->skeleton->bss->state;

	state->wall_clock_offset = tracer->sampler_state->wall_clock_offset;
	state->helper_pid = tracer->sampler_state->helper_pid;
	state->pid_level = tracer->sampler_state->pid_level;
	state->pid_namespace = tracer->sampler_state->pid_namespace;
}

int lock_tracer_arm(struct lock_tracer *tracer)
{
	follow_sampler(tracer);

	int error = duty_cycle_arm(&tracer->cycle);

	tracer->was_armed |= !error;
	return error;
}

int64_t lock_tracer_poll(struct lock_tracer *tracer)
{
	return duty_cycle_poll(&tracer->cycle);
}

void lock_tracer_disarm(struct lock_tracer *tracer)
{
	if (tracer->cycle.is_armed)
		duty_cycle_disarm(&tracer->cycle);
}

void lock_tracer_free(struct lock_tracer *tracer)
{
	if (!tracer)
		return;
	lock_tracer_disarm(tracer);
	if (tracer->sums)
		munmap(tracer->sums, table_size(tracer->skeleton->maps.lock_sums));
	if (tracer->stacks)
		munmap(tracer->stacks, table_size(tracer->skeleton->maps.lock_stacks));
	locks_bpf__destroy(tracer->skeleton);
	free(tracer);
}

void lock_tracer_switch_tables(struct lock_tracer *tracer)
{
	follow_sampler(tracer);
	__atomic_fetch_add(&tracer->skeleton->bss->state.batch, 1, __ATOMIC_SEQ_CST);
}

void lock_tracer_collect(struct lock_tracer *tracer, struct time_span since_last,
			 struct drained_waits *waits)
{
	*waits = (struct drained_waits){};
	if (!tracer->was_armed)
		return;

	size_t half = (tracer->skeleton->bss->state.batch - 1) % 2;
	struct lock_sum *sums = tracer->sums + half * tracer->config.sum_slots;
	struct lock_stack *stacks = tracer->stacks + half * LOCK_STACK_SLOTS;

	for (size_t i = 0; i < tracer->config.sum_slots; i++) {
		if (sums[i].hash) {
			vec_push(&waits->sums, sums[i]);
			sums[i] = (struct lock_sum){};
		}
	}
	for (size_t i = 0; i < LOCK_STACK_SLOTS; i++) {
		if (stacks[i].hash) {
			vec_push(&waits->stacks, stacks[i]);
			stacks[i].hash = 0;
		}
	}
	waits->span = since_last;
	waits->lost = __atomic_exchange_n(&tracer->skeleton->bss->lost_waits, 0, __ATOMIC_RELAXED);
	waits->secret = tracer->secret;
	tracer->was_armed = tracer->cycle.is_armed;
}

void drained_waits_free(struct drained_waits *waits)
{
	vec_free(&waits->sums);
	vec_free(&waits->stacks);
}
