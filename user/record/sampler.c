#include "record/sampler.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <stddef.h>

#include "record/identify.h"
#include "sample.skel.h"

#define MIN_STACK_ENTRIES 16384
#define MAX_STACK_ENTRIES 131072
#define MIN_RING_BYTES (1U << 20)
#define MAX_RING_BYTES (8U << 20)
#define BATCH_ENTRIES 2048

static int print_libbpf(enum libbpf_print_level level, const char *format, va_list args)
{
	return level != LIBBPF_DEBUG && getenv("FLAMELOG_DEBUG") ? vfprintf(stderr, format, args)
								 : 0;
}

const char *sampler_advice(int error)
{
	if (error == -EPERM)
		return "Run it with sudo. In a container, allow the bpf and perf_event_open system "
		       "calls.";
	if (error == -ENOMEM)
		return "Raise the memory limit, or lower -F, --drain or --map-entries.";
	if (error == -ENOSYS)
		return "Use a kernel built with CONFIG_BPF_SYSCALL=y and CONFIG_BPF_EVENTS=y.";
	return "This kernel is not supported yet. Please report it, with the output of: sudo "
	       "FLAMELOG_DEBUG=1 flamelog doctor";
}

int sampler_create_arena(uint32_t cells)
{
	struct bpf_map_create_opts options = { .sz = sizeof(options),
					       .map_flags = BPF_F_INNER_MAP | BPF_F_MMAPABLE };

	return bpf_map_create(BPF_MAP_TYPE_ARRAY, "unwind_tables", sizeof(__u32),
			      sizeof(union unwind_cell), cells, &options);
}

static size_t value_size(const struct sampler *sampler)
{
	return offsetof(struct sample_value, counters) + sampler->counter_count * sizeof(__u64);
}

/* The ring holds a few seconds of stacks that are all new. Its size is a power of two. */
static uint32_t ring_size(const struct sampler_settings *settings)
{
	uint64_t wanted =
		settings->ring_bytes
			?: MIN(MAX(64ULL * settings->map_entries, MIN_RING_BYTES), MAX_RING_BYTES);
	uint32_t size = getpagesize();

	while (size < wanted)
		size *= 2;
	return size;
}

static int load(const struct sampler_settings *settings, struct sampler *sampler)
{
	struct sample_bpf *skeleton = sampler->skeleton;
	autoclose int arena = sampler_create_arena(1);

	if (arena < 0)
		return arena;
	for (int i = 0; i < 2; i++) {
		sampler->sample_maps[i] =
			bpf_map_create(BPF_MAP_TYPE_HASH, "samples", sizeof(struct sample_key),
				       value_size(sampler), sampler->map_entries, NULL);
		if (sampler->sample_maps[i] < 0)
			return sampler->sample_maps[i];
	}
	skeleton->rodata->config = settings->config;
	skeleton->rodata->config.page_shift = __builtin_ctz(getpagesize());
	bpf_map__set_inner_map_fd(skeleton->maps.arenas, arena);
	bpf_map__set_inner_map_fd(skeleton->maps.sample_maps, sampler->sample_maps[0]);
	bpf_map__set_max_entries(skeleton->maps.sent_stacks, sampler->stack_entries);
	bpf_map__set_max_entries(skeleton->maps.sent_objects, MAX_OBJECTS);
	bpf_map__set_max_entries(skeleton->maps.files, MAX_FILES);
	bpf_map__set_max_entries(skeleton->maps.events, ring_size(settings));
	bpf_map__set_max_entries(skeleton->maps.counters,
				 libbpf_num_possible_cpus() * MAX_COUNTERS);
	return sample_bpf__load(skeleton);
}

/* An update of a map of maps returns only when no program still uses the old value. */
static int put_sample_map(const struct sampler *sampler, __u32 number)
{
	return bpf_map_update_elem(bpf_map__fd(sampler->skeleton->maps.sample_maps), &number,
				   &sampler->sample_maps[number], BPF_ANY);
}

int sampler_load(const struct sampler_settings *settings, struct sampler **loaded)
{
	/* Otherwise libbpf searches modules for a type that the kernel lacks, which takes
	 * CAP_SYS_ADMIN. */
	struct bpf_object_open_opts options = { .sz = sizeof(options),
						.btf_custom_path = KERNEL_BTF_PATH };
	struct sampler *sampler = must_calloc(1, sizeof(*sampler));

	libbpf_set_print(print_libbpf);
	*sampler = (struct sampler){
		.skeleton = sample_bpf__open_opts(&options),
		.sample_maps = { -1, -1 },
		.counter_count = settings->config.counter_count,
		.map_entries = settings->map_entries,
		.stack_entries =
			MIN(MAX(settings->map_entries, MIN_STACK_ENTRIES), MAX_STACK_ENTRIES),
	};

	struct sample_bpf *skeleton = sampler->skeleton;
	int error = !skeleton ? -ENOMEM : load(settings, sampler) ?: put_sample_map(sampler, 0) ?: put_sample_map(sampler, 1);

	if (error) {
		sampler_free(sampler);
		return error;
	}
	sampler->state = &skeleton->bss->state;
	sampler->program = skeleton->progs.sample;
	sampler->identify = bpf_program__fd(skeleton->progs.identify);
	sampler->sent_stacks = bpf_map__fd(skeleton->maps.sent_stacks);
	sampler->sent_objects = bpf_map__fd(skeleton->maps.sent_objects);
	sampler->files = bpf_map__fd(skeleton->maps.files);
	sampler->arenas = bpf_map__fd(skeleton->maps.arenas);
	sampler->counters = bpf_map__fd(skeleton->maps.counters);
	sampler->events = bpf_map__fd(skeleton->maps.events);

	struct identity self = identify_self(sampler->identify, NULL);

	sampler->state->pid_level = self.pid_level;
	sampler->state->pid_namespace = self.pid_namespace;
	*loaded = sampler;
	return 0;
}

void sampler_free(struct sampler *sampler)
{
	if (!sampler)
		return;
	sample_bpf__destroy(sampler->skeleton);
	close_at(&sampler->sample_maps[0]);
	close_at(&sampler->sample_maps[1]);
	free(sampler);
}

static int take_samples(int map, struct harvest *harvest)
{
	for (__u64 position, *from = NULL;; from = &position) {
		__u32 count = BATCH_ENTRIES;

		vec_reserve(&harvest->keys, count);
		vec_reserve(&harvest->values, count * harvest->value_words);

		int error = bpf_map_lookup_and_delete_batch(
			map, from, &position, harvest->keys.at + harvest->keys.len,
			harvest->values.at + harvest->values.len, &count, NULL);

		if (error && error != -ENOENT)
			return error;
		harvest->keys.len += count;
		harvest->values.len += count * harvest->value_words;
		if (error)
			return 0;
	}
}

static void add_tally(struct harvest *harvest, const struct tally *tally)
{
	vec_each(total, &harvest->tallies) {
		if (total->minute != tally->minute)
			continue;
		total->seen += tally->seen;
		total->busy_ns += tally->busy_ns;
		for (int loss = 0; loss < LOSS_COUNT; loss++)
			total->lost[loss] += tally->lost[loss];
		return;
	}
	vec_push(&harvest->tallies, *tally);
}

static int take_tallies(int map, __u32 first, struct harvest *harvest)
{
	size_t cpus = libbpf_num_possible_cpus();
	autofree struct tally *tallies = must_calloc(cpus, sizeof(*tallies));

	for (__u32 number = first; number < first + TALLY_MINUTES; number++) {
		int error = bpf_map_lookup_elem(map, &number, tallies);
		bool was_used = false;

		for (size_t cpu = 0; cpu < cpus && !error; cpu++) {
			if (tallies[cpu].minute)
				add_tally(harvest, &tallies[cpu]);
			was_used |= tallies[cpu].minute != 0;
			tallies[cpu] = (struct tally){};
		}
		if (error ||
		    (was_used && (error = bpf_map_update_elem(map, &number, tallies, BPF_ANY))))
			return error;
	}
	return 0;
}

int sampler_drain(struct sampler *sampler, struct harvest *harvest)
{
	__u32 idle = sampler->state->active_map;

	__atomic_store_n(&sampler->state->active_map, !idle, __ATOMIC_SEQ_CST);
	*harvest = (struct harvest){ .value_words = value_size(sampler) / sizeof(__u64) };
	return put_sample_map(sampler, idle) ?: take_samples(sampler->sample_maps[idle], harvest) ?:
	       take_tallies(bpf_map__fd(sampler->skeleton->maps.tallies), idle * TALLY_MINUTES, harvest);
}

void harvest_free(struct harvest *harvest)
{
	vec_free(&harvest->keys);
	vec_free(&harvest->values);
	vec_free(&harvest->tallies);
}
