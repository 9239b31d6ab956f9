#include "record/sources/locks/rows.h"

#include "base/clock.h"
#include "model/lock_waits.h"
#include "record/sources/locks/lock_names.h"

/* The lock is the leaf frame of the wait's stack. The caller frees the text. */
static char *frame_of(const struct named_lock *lock)
{
	if (!lock->name)
		return must_asprintf("[%s]", lock->type);
	if (!lock->offset)
		return must_asprintf("[%s:%s]", lock->type, lock->name);
	return must_asprintf("[%s:%s+%#lx]", lock->type, lock->name, lock->offset);
}

static uint32_t add_site(struct profile *profile, uint32_t lock_number, uint64_t longest_ns)
{
	struct site site = { .lock = { MIN(longest_ns, MAX_WAIT_LENGTH), lock_number },
			     .module = profile_add_module(profile, "[kernel]", "") };

	return profile_intern(&profile->sites, site);
}

static void add_row(const struct drained_waits *waits, const struct lock_sum *sum,
		    const struct lock_stack *stack, struct stack_namer *namer)
{
	const struct lock_key *key = &sum->key;
	struct profile *profile = namer->profile;
	const struct metadata *metadata = namer->metadata;
	struct named_lock lock = lock_name(namer->kernel, key, waits->secret);
	autofree char *leaf = frame_of(&lock);
	struct sample_key waiter = { .slice = key->slice };
	struct task task = { key->pid, key->tid,
			     profile_add_string(profile,
						objects_cgroup_path(namer->objects, key->cgroup)) };
	uint32_t site = add_site(profile, lock.number, sum->longest_ns);

	memcpy(waiter.comm, key->comm, sizeof(waiter.comm));

	struct row row = {
		.stack = stack_namer_name_wait(namer, &waiter, stack, key->has_user_stack, leaf),
		.slice = key->slice - metadata->minute / metadata->slice_ns,
		.task = profile_intern(&profile->tasks, task),
		.site = site,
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
