#include "record/sources/locks/rows.h"

#include <xxhash.h>

#include "base/clock.h"
#include "model/lock_waits.h"

static const char *const known_names[KNOWN_LOCK_COUNT] = {
	[KNOWN_MMAP] = "mm->mmap_lock",	      [KNOWN_PAGE_TABLE] = "mm->page_table_lock",
	[KNOWN_SIGNALS] = "sighand->siglock", [KNOWN_FILES] = "files->file_lock",
	[KNOWN_RUN_QUEUE] = "rq->__lock",     [KNOWN_ZONE] = "zone->lock",
};

static const char *type_name(unsigned flags)
{
	static const struct {
		unsigned flags;
		const char *name;
	} types[] = {
		{ 0, "semaphore" },
		{ WAIT_SPINS, "spinlock" },
		{ WAIT_SPINS | WAIT_READ, "rwlock-read" },
		{ WAIT_SPINS | WAIT_WRITE, "rwlock-write" },
		{ WAIT_READ, "rwsem-read" },
		{ WAIT_WRITE, "rwsem-write" },
		{ WAIT_MUTEX | WAIT_SPINS, "mutex-spin" },
		{ WAIT_MUTEX, "mutex-sleep" },
		{ WAIT_RT, "rt-mutex" },
		{ WAIT_RT | WAIT_READ, "rt-rwlock-read" },
		{ WAIT_RT | WAIT_WRITE, "rt-rwlock-write" },
		{ WAIT_PER_CPU | WAIT_READ, "percpu-rwsem-read" },
		{ WAIT_PER_CPU | WAIT_WRITE, "percpu-rwsem-write" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(types); i++)
		if (types[i].flags == flags)
			return types[i].name;
	return "lock";
}

static char *lock_frame(const struct kernel_names *kernel, const struct lock_key *key)
{
	const char *type = type_name(key->flags);
	struct symbol variable = kernel_names_variable(kernel, key->lock);

	if (key->known && key->known < KNOWN_LOCK_COUNT)
		return must_asprintf("[%s:%s]", type, known_names[key->known]);
	if (!variable.name)
		return must_asprintf("[%s]", type);
	if (variable.start == key->lock)
		return must_asprintf("[%s:%s]", type, variable.name);
	return must_asprintf("[%s:%s+%#llx]", type, variable.name, key->lock - variable.start);
}

static void add_row(const struct drained_waits *waits, const struct lock_sum *sum,
		    const struct lock_stack *stack, struct stack_namer *namer)
{
	const struct lock_key *key = &sum->key;
	struct profile *profile = namer->profile;
	const struct metadata *metadata = namer->metadata;
	autofree char *lock = lock_frame(namer->kernel, key);
	struct sample_key waiter = { .slice = key->slice };
	struct task task = { key->pid, key->tid,
			     profile_add_string(profile,
						objects_cgroup_path(namer->objects, key->cgroup)) };
	uint64_t number = XXH3_64bits_withSeed(&key->lock, sizeof(key->lock), waits->secret);
	struct site site = { wait_site_address(number, sum->longest_ns),
			     profile_add_module(profile, "[kernel]", "") };

	memcpy(waiter.comm, key->comm, sizeof(waiter.comm));

	struct row row = {
		.stack = stack_namer_name_wait(namer, &waiter, stack, key->has_user_stack, lock),
		.slice = key->slice - metadata->minute / metadata->slice_ns,
		.task = profile_intern(&profile->tasks, task),
		.site = profile_intern(&profile->sites, site),
		.cpu = key->cpu,
		.samples = sum->traced,
		.weight = sum->total_ns,
	};

	profile_add_row(profile, row, &(uint64_t){ sum->waits }, 1);
}

void lock_rows_add(const struct drained_waits *waits, struct stack_namer *namer)
{
	struct metadata *metadata = namer->metadata;
	struct time_span minute = { metadata->minute, metadata->minute + MINUTE };
	struct time_span traced = span_overlap(waits->span, minute);
	CLEANUP(idmap_free) struct idmap stacks = {};

	vec_each(stack, &waits->stacks)
		idmap_put(&stacks, stack->hash, stack);
	vec_each(sum, &waits->sums) {
		const struct lock_stack *stack = idmap_get(&stacks, sum->key.stack);

		if ((int64_t)sum->key.slice * metadata->slice_ns / MINUTE != minute.start / MINUTE)
			continue;
		if (stack)
			add_row(waits, sum, stack, namer);
		*(stack ? &metadata->stored : &metadata->lost[LOST_STACK_UNKNOWN]) += sum->traced;
	}
	if (span_length(traced))
		vec_push(&metadata->spans, traced);
	if (span_length(traced) && traced.start == waits->span.start)
		metadata->lost[LOST_MAP_FULL] = waits->lost;
	metadata->seen = metadata->stored + metadata_total_lost(metadata);
}
