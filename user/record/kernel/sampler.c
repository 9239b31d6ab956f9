#include "record/kernel/sampler.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <stddef.h>
#include <sys/mman.h>

#include "base/io.h"
#include "record/kernel/btf.h"
#include "record/kernel/identify.h"
#include "record/kernel/libbpf_log.h"
#include "record/kernel/unwinders.h"
#include "sample.skel.h"
#include "sample_basic.skel.h"

#define MIN_STACK_ENTRIES 16384
#define MAX_STACK_ENTRIES 131072
#define MIN_RING_BYTES (1U << 20)
#define MAX_RING_BYTES (8U << 20)
#define MIN_THREAD_ENTRIES 16384
#define MAX_THREAD_ENTRIES 262144
#define THREAD_ENTRIES_PER_CPU 2048

const char *sampler_advice(int error)
{
	if (error == -EPERM)
		return "Run it with sudo. In a container, allow the bpf and perf_event_open system "
		       "calls. Before Linux 5.11, also lift RLIMIT_MEMLOCK, or grant "
		       "CAP_SYS_RESOURCE.";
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

static uint32_t power_of_two_from(uint64_t wanted)
{
	uint32_t size = 1;

	while (size < wanted)
		size *= 2;
	return size;
}

static uint32_t thread_entries(const struct sampler *sampler)
{
	uint32_t wanted = THREAD_ENTRIES_PER_CPU * sysconf(_SC_NPROCESSORS_ONLN);

	return sampler->counter_count
		       ? power_of_two_from(MIN(MAX(wanted, MIN_THREAD_ENTRIES), MAX_THREAD_ENTRIES))
		       : 1;
}

/* The ring buffer has room for a few seconds of samples, even if every stack is new. */
static uint32_t ring_size(const struct sampler_settings *settings)
{
	uint64_t wanted =
		settings->ring_bytes
			?: MIN(MAX(64ULL * settings->map_entries, MIN_RING_BYTES), MAX_RING_BYTES);

	return power_of_two_from(MAX(wanted, (uint64_t)getpagesize()));
}

/* Each program that walks stacks takes the verifier's time, so only those in use are loaded. */
static int load_programs(const struct sampler_settings *settings, struct sampler *sampler)
{
	struct sample_bpf *skeleton = sampler->skeleton;
	struct bpf_program *tracepoints[MAX_TRACEPOINTS] = { skeleton->progs.tracepoint_0,
							     skeleton->progs.tracepoint_1,
							     skeleton->progs.tracepoint_2,
							     skeleton->progs.tracepoint_3 };

	bpf_program__set_autoload(skeleton->progs.sample, settings->has_perf_events);
	bpf_program__set_autoload(skeleton->progs.switch_stint, settings->config.measures_stints);
	bpf_program__set_autoload(skeleton->progs.list_tasks, kernel_has_btf());
	bpf_program__set_autoload(skeleton->progs.settle_exit, sampler->counter_count);
	bpf_program__set_autoload(skeleton->progs.settle_tasks, sampler->counter_count);
	bpf_program__set_autoload(skeleton->progs.count_switches, sampler->counter_count);
	for (uint32_t i = 0; i < MAX_TRACEPOINTS; i++)
		bpf_program__set_autoload(tracepoints[i], i < settings->tracepoint_count);
	unwinders_choose(skeleton->obj, !sampler->is_basic && settings->has_perf_events,
			 !sampler->is_basic && settings->tracepoint_count);

	int error = sample_bpf__load(skeleton) ?: unwinders_connect(skeleton->obj);

	for (uint32_t i = 0; i < MAX_TRACEPOINTS; i++)
		sampler->tracepoints[i] = bpf_program__fd(tracepoints[i]);
	sampler->sample = bpf_program__fd(skeleton->progs.sample);
	sampler->switch_stint = bpf_program__fd(skeleton->progs.switch_stint);
	sampler->settle_exit = bpf_program__fd(skeleton->progs.settle_exit);
	sampler->settle_tasks = bpf_program__fd(skeleton->progs.settle_tasks);
	sampler->count_switches = bpf_program__fd(skeleton->progs.count_switches);
	sampler->list_tasks = bpf_program__fd(skeleton->progs.list_tasks);
	sampler->identify = bpf_program__fd(skeleton->progs.identify);
	return error;
}

static int load(const struct sampler_settings *settings, struct sampler *sampler)
{
	struct sample_bpf *skeleton = sampler->skeleton;
	const struct sample_log *log = &sampler->log;
	autoclose int arena = sampler_create_arena(1);

	if (arena < 0)
		return arena;
	skeleton->rodata->config = settings->config;
	skeleton->rodata->config.page_shift = __builtin_ctz(getpagesize());
	skeleton->rodata->config.max_kernel_frames =
		MIN(read_number("/proc/sys/kernel/perf_event_max_stack", MAX_KERNEL_FRAMES),
		    MAX_KERNEL_FRAMES - 1);
	skeleton->rodata->config.log_blocks = log->block_count;
	skeleton->rodata->config.mark_set_mask = sampler->mark_sets - 1;
	skeleton->rodata->config.thread_counts_mask = thread_entries(sampler) - 1;
	bpf_map__set_max_entries(skeleton->maps.thread_counts, thread_entries(sampler));
	bpf_map__set_value_size(skeleton->maps.thread_counts,
				offsetof(struct thread_counts, counts) +
					sampler->counter_count * sizeof(__u64));
	bpf_map__set_inner_map_fd(skeleton->maps.arenas, arena);
	bpf_map__set_max_entries(skeleton->maps.log_claims, log->block_count);
	bpf_map__set_max_entries(skeleton->maps.sample_log, log->block_count * LOG_BLOCK_ENTRIES);
	bpf_map__set_value_size(skeleton->maps.sample_log, log->entry_size);
	bpf_map__set_max_entries(skeleton->maps.marks, sampler->mark_sets);
	bpf_map__set_max_entries(skeleton->maps.files, MAX_FILES);
	bpf_map__set_max_entries(skeleton->maps.events, ring_size(settings));
	bpf_map__set_max_entries(skeleton->maps.counters,
				 libbpf_num_possible_cpus() * MAX_COUNTERS);
	bpf_map__set_max_entries(skeleton->maps.tallies, 2 * log->event_count * TALLY_MINUTES);
	return load_programs(settings, sampler);
}

static size_t bytes_of(const struct bpf_map *map)
{
	return (size_t)bpf_map__max_entries(map) * bpf_map__value_size(map);
}

/* Returns NULL on failure. */
static void *share(const struct bpf_map *map)
{
	void *values =
		mmap(NULL, bytes_of(map), PROT_READ | PROT_WRITE, MAP_SHARED, bpf_map__fd(map), 0);

	return values == MAP_FAILED ? NULL : values;
}

static void unshare_values(const struct bpf_map *map, void *values)
{
	if (values)
		munmap(values, bytes_of(map));
}

static int share_memory(struct sampler *sampler)
{
	const struct sample_bpf *skeleton = sampler->skeleton;

	sampler->marks = share(skeleton->maps.marks);
	sampler->log.claims = share(skeleton->maps.log_claims);
	sampler->log.entries = share(skeleton->maps.sample_log);
	sampler->log.tallies = bpf_map__fd(skeleton->maps.tallies);
	return sampler->marks && sampler->log.claims && sampler->log.entries ? 0 : -ENOMEM;
}

void sampler_ask_for_stack(void *context, uint64_t hash)
{
	struct sampler *sampler = context;
	__u64 *keys = sampler->marks[hash & (sampler->mark_sets - 1)].keys;

	/* Every way is checked, since two CPUs may have marked the same key at once. */
	for (int way = 0; way < MARK_WAYS; way++)
		if (__atomic_load_n(&keys[way], __ATOMIC_RELAXED) == hash)
			__atomic_store_n(&keys[way], 0, __ATOMIC_RELAXED);
}

void sampler_ask_for_object(void *context, uint64_t key)
{
	struct sampler *sampler = context;

	sampler_ask_for_stack(sampler, key);
	sampler->state->object_generation++;
}

void sampler_ask_for_place(void *context, uint64_t key)
{
	struct sampler *sampler = context;

	sampler_ask_for_stack(sampler, key);
	sampler->state->place_generation++;
}

/* An update of a map of maps returns only when no program can still be using the old value. */
int sampler_wait_for_programs(const struct sampler *sampler)
{
	return bpf_map_update_elem(sampler->barrier.outer, &(__u32){ 0 }, &sampler->barrier.inner,
				   BPF_ANY);
}

static int make_barrier(struct sampler *sampler)
{
	int inner = sampler->barrier.inner = sampler_create_arena(1);
	struct bpf_map_create_opts options = { .sz = sizeof(options), .inner_map_fd = inner };

	sampler->barrier.outer =
		inner < 0 ? inner
			  : bpf_map_create(BPF_MAP_TYPE_ARRAY_OF_MAPS, "barrier", sizeof(__u32),
					   sizeof(__u32), 1, &options);
	return MIN(sampler->barrier.outer, 0);
}

/* Both builds have the same maps and programs, so one skeleton serves for either. */
static struct sample_bpf *open_skeleton(const char *btf_path, bool is_basic)
{
	/*
	 * With this path libbpf does not search the modules for a type that the kernel lacks. That
	 * search would need CAP_SYS_ADMIN.
	 */
	struct bpf_object_open_opts options = { .sz = sizeof(options),
						.btf_custom_path = btf_path };
	struct sample_bpf *skeleton = must_calloc(1, sizeof(*skeleton));
	int error = sample_bpf__create_skeleton(skeleton);

	if (!error && is_basic)
		skeleton->skeleton->data =
			(void *)sample_basic_bpf__elf_bytes(&skeleton->skeleton->data_sz);
	if (!error && !bpf_object__open_skeleton(skeleton->skeleton, &options))
		return skeleton;
	sample_bpf__destroy(skeleton);
	return NULL;
}

/* Tells the programs what only the running kernel knows. */
static int learn_from_kernel(struct sampler *sampler)
{
	struct sampler_state *state = sampler->state = &sampler->skeleton->bss->state;

	sampler->log.state = state;
	state->pid_level = identify_self(sampler->identify, ASK_PID_LEVEL, NULL);
	state->pid_namespace = identify_self(sampler->identify, ASK_PID_NAMESPACE, NULL);
	state->user_registers_offset =
		identify_self(sampler->identify, ASK_USER_REGISTERS, __builtin_frame_address(0));
	return state->pid_namespace && (state->user_registers_offset || !sampler->is_basic)
		       ? 0
		       : -EOPNOTSUPP;
}

static int load_build(const struct sampler_settings *settings, bool is_basic,
		      struct sampler **loaded)
{
	struct sampler *sampler = must_calloc(1, sizeof(*sampler));

	*sampler = (struct sampler){
		.skeleton = open_skeleton(settings->btf_path, is_basic),
		.is_basic = is_basic,
		.reads_no_user_memory = settings->config.frame_pointers_only,
		.barrier = { -1, -1 },
		.log = sample_log_sized(&settings->config, settings->map_entries),
		.counter_count = settings->config.counter_count,
		.stack_entries =
			MIN(MAX(settings->map_entries, MIN_STACK_ENTRIES), MAX_STACK_ENTRIES),
	};

	/* Twice the room keeps the sets of marks at most half full, so they seldom overflow. */
	sampler->mark_sets =
		power_of_two_from(2ULL * (sampler->stack_entries + MAX_OBJECTS)) / MARK_WAYS;

	struct sample_bpf *skeleton = sampler->skeleton;
	int error = !skeleton ? -ENOMEM : load(settings, sampler) ?: share_memory(sampler) ?: make_barrier(sampler) ?: learn_from_kernel(sampler);

	if (error) {
		sampler_free(sampler);
		return error;
	}
	sampler->files = bpf_map__fd(skeleton->maps.files);
	sampler->runtime_processes = bpf_map__fd(skeleton->maps.runtime_processes);
	sampler->arenas = bpf_map__fd(skeleton->maps.arenas);
	sampler->counters = bpf_map__fd(skeleton->maps.counters);
	sampler->events = bpf_map__fd(skeleton->maps.events);
	*loaded = sampler;
	return 0;
}

int sampler_load(const struct sampler_settings *settings, struct sampler **loaded)
{
	quieten_libbpf();

	/* Only loading shows that a kernel has all that the full build uses. This is a quick no. */
	bool may_take_full =
		!getenv("FLAMELOG_BASIC_BPF") && kernel_has_btf() &&
		libbpf_probe_bpf_helper(BPF_PROG_TYPE_PERF_EVENT, BPF_FUNC_loop, NULL) > 0;
	int error = may_take_full ? load_build(settings, false, loaded) : -EOPNOTSUPP;

	return error && error != -ENOMEM ? load_build(settings, true, loaded) : error;
}

struct sampler_config sampler_config_of(const struct sampler *sampler)
{
	return sampler->skeleton->rodata->config;
}

int sampler_share_maps(const struct sampler *sampler, struct bpf_object *other)
{
	const struct sample_bpf *own = sampler->skeleton;
	const struct bpf_map *shared[] = { own->maps.files,	    own->maps.arenas,
					   own->maps.marks,	    own->maps.events,
					   own->maps.runtime_hints, own->maps.runtime_processes };
	int error = 0;

	for (size_t i = 0; i < ARRAY_SIZE(shared) && !error; i++)
		error = bpf_map__reuse_fd(
			bpf_object__find_map_by_name(other, bpf_map__name(shared[i])),
			bpf_map__fd(shared[i]));
	return error;
}

void sampler_free(struct sampler *sampler)
{
	if (!sampler)
		return;
	if (sampler->skeleton) {
		unshare_values(sampler->skeleton->maps.marks, sampler->marks);
		unshare_values(sampler->skeleton->maps.log_claims, sampler->log.claims);
		unshare_values(sampler->skeleton->maps.sample_log, sampler->log.entries);
	}
	sample_bpf__destroy(sampler->skeleton);
	close_at(&sampler->barrier.outer);
	close_at(&sampler->barrier.inner);
	free(sampler);
}
