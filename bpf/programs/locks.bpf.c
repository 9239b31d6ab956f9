/*
 * The lock tracer measures waits for kernel locks, between the tracepoints contention_begin and
 * contention_end.
 *
 * It runs inside the slow path of every kernel lock, so it must take none itself. That rules out
 * hash maps and the ring buffer. It uses only arrays, whose slots it claims by compare-and-swap.
 *
 * The costly step is reading the stack. That is done when a wait begins, before the task joins the
 * lock's queue. When the wait ends the task holds the lock, and any delay holds up the others too.
 * There, a wait that is not being traced costs one read of one cache line.
 */
#include "bpf/kernel/task.h"
#include "bpf/kernel/thinning.h"
#include "bpf/programs/known_lock.h"

/* An open wait can be in one of this many slots, which lie in one cache line. */
#define WAYS 4
/* A sum or a stack is lost if this many slots in a row belong to others. */
#define PROBES 8
#define NOT_OPEN (-1)

const volatile struct lock_config lock_config;

struct lock_window window;
__u64 lost_waits;

/* For each slot of open_waits, the waiter_of() that has it, or 0 if it is free. */
__u64 waiters[OPEN_WAIT_SLOTS] __attribute__((aligned(64)));

/* A traced wait that has begun and has not ended yet. */
struct open_wait {
	__u64 since, weight;
	struct lock_key key;
	struct lock_stack stack;
};

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, OPEN_WAIT_SLOTS);
	__type(key, __u32);
	__type(value, struct open_wait);
} open_waits SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__type(key, __u32);
	__type(value, struct lock_sum);
} lock_sums SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(max_entries, 2 * LOCK_STACK_SLOTS);
	__type(key, __u32);
	__type(value, struct lock_stack);
} lock_stacks SEC(".maps");

PER_CPU(struct lock_sampling, lock_sampling)

/* Returns how many waits this one stands for, or 0 if it is not traced. */
static __always_inline __u64 pick(void)
{
	struct lock_sampling *sampling = lock_sampling();
	__u64 jiffies = bpf_jiffies64();

	if (!lock_config.budget || !sampling)
		return 1;
	sampling->hits++;
	/* Reading the clock would double the cost of a wait that is not picked. */
	if (jiffies != sampling->jiffies) {
		sampling->jiffies = jiffies;
		sampling->second = bpf_ktime_get_ns() / NS_PER_SECOND;
	}
	return thin(&sampling->thinning, lock_config.budget, sampling->second);
}

/*
 * Identifies a wait by its task and its lock, and is never 0. The task alone would not do, since an
 * interrupt can wait for another lock in the middle of the task's own wait.
 */
static __always_inline __u64 waiter_of(__u64 lock)
{
	return (bpf_get_current_task() + lock * 0xd6e8feb86659fd93) * 0x9e3779b97f4a7c15 | 1;
}

static __always_inline __u64 first_slot(__u64 waiter)
{
	return (waiter >> 40) & (OPEN_WAIT_SLOTS - WAYS);
}

static __always_inline long find_open_wait(__u64 waiter)
{
	__u64 first = first_slot(waiter);

	for (int way = 0; way < WAYS; way++)
		if (waiters[first + way] == waiter)
			return (long)first + way;
	return NOT_OPEN;
}

/*
 * Returns the slot that has the hash, or claims a free one, or returns NULL if there is no room.
 * The hash must be the first field of the table's slots.
 */
static __always_inline void *claim(void *table, __u32 slots, __u32 half, __u64 hash, bool *is_new)
{
	for (__u32 probe = 0; probe < PROBES; probe++) {
		__u32 number = half * slots + (((__u32)(hash >> 32) + probe) & (slots - 1));
		__u64 *slot = bpf_map_lookup_elem(table, &number);

		if (!slot)
			return NULL;

		__u64 found = *slot ?: __sync_val_compare_and_swap(slot, 0, hash);

		*is_new = !found;
		if (!found || found == hash)
			return slot;
	}
	return NULL;
}

static __always_inline bool store_stack(__u32 half, const struct lock_stack *stack)
{
	bool is_new = false;
	struct lock_stack *slot = claim(&lock_stacks, LOCK_STACK_SLOTS, half, stack->hash, &is_new);

	if (slot && is_new) {
		slot->depth = stack->depth;
		bpf_probe_read_kernel(slot->addresses, sizeof(slot->addresses), stack->addresses);
	}
	return slot;
}

/* The bucket is given by the position of the highest bit, and the value of the bit after it. */
__noinline int length_bucket_of(__u64 length)
{
	__u32 bucket = 0;

	for (__u32 step = 32; step; step /= 2) {
		if (length >> step > 1) {
			length >>= step;
			bucket += 2 * step;
		}
	}
	return (int)(bucket + length);
}

static __always_inline __u64 hash_key(const struct lock_key *key)
{
	__u64 hash = 0;

	for (__u32 word = 0; word < sizeof(*key) / sizeof(hash); word++)
		hash = hash_add(hash, ((const __u64 *)key)[word]);
	return hash | 1;
}

/* Adds an ended wait to its sum. The key has the CPU and the thread, so no one else writes it. */
static __always_inline bool store_wait(struct open_wait *wait)
{
	__u64 now = bpf_ktime_get_ns(), length = now - wait->since;
	__u32 half = *(volatile __u32 *)&state.batch & 1;
	bool is_new = false;

	wait->key.slice = (now + state.wall_clock_offset) / config.slice_ns;
	wait->key.cpu = bpf_get_smp_processor_id();
	wait->key.length_bucket = length_bucket_of(length);
	if (!store_stack(half, &wait->stack))
		return false;

	struct lock_sum *sum =
		claim(&lock_sums, lock_config.sum_slots, half, hash_key(&wait->key), &is_new);

	if (!sum)
		return false;
	if (is_new)
		sum->key = wait->key;
	sum->traced++;
	sum->waits += wait->weight;
	sum->total_ns += wait->weight * length;
	if (length > sum->longest_ns)
		sum->longest_ns = length;
	return true;
}

/*
 * Frees the slot of an open wait, at the wait's end or when it begins a second time. A mutex begins
 * again whenever it changes between spinning and sleeping, and that ends the wait before. Any other
 * second beginning means that the kernel skipped an end, so the wait is counted as lost.
 */
__noinline int close_wait(__u32 slot, bool is_ended, __u32 next_flags)
{
	struct open_wait *wait = bpf_map_lookup_elem(&open_waits, &slot);

	if (!wait)
		return 0;
	is_ended |= (next_flags & WAIT_MUTEX) && (next_flags ^ wait->key.flags) == WAIT_SPINS;
	if (!is_ended || !store_wait(wait))
		__sync_fetch_and_add(&lost_waits, 1);
	/* An atomic exchange keeps the reads above ahead of the writes of the slot's next owner. */
	__sync_lock_test_and_set(&waiters[slot % OPEN_WAIT_SLOTS], 0);
	return 0;
}

static __always_inline struct open_wait *claim_open_wait(__u64 waiter)
{
	__u64 first = first_slot(waiter);

	for (int way = 0; way < WAYS; way++) {
		__u32 slot = first + way;

		if (!__sync_val_compare_and_swap(&waiters[first + way], 0, waiter))
			return bpf_map_lookup_elem(&open_waits, &slot);
	}
	return NULL;
}

__noinline int hash_stack(struct lock_stack *stack)
{
	__u64 hash = 0;

	if (!stack)
		return 0;
	for (__u32 i = 0; i < MAX_LOCK_FRAMES && i < stack->depth; i++)
		hash = hash_add(hash, stack->addresses[i]);
	stack->hash = hash | 1;
	return 0;
}

__noinline int describe_waiter(struct lock_key *key)
{
	struct task_struct *task = (void *)bpf_get_current_task();

	if (!key)
		return 0;
	key->known = recognize_lock(task, key->lock_address, key->flags);
	key->pid = local_pid(task);
	key->tid = local_tid(task);
	key->cgroup = cgroup_key(task_cgroup(task));
	key->has_user_stack = BPF_CORE_READ(task, mm) && !(BPF_CORE_READ(task, flags) & PF_KTHREAD);
	bpf_get_current_comm(key->comm, sizeof(key->comm));
	return 0;
}

SEC("raw_tp/contention_begin")
int wait_begins(struct bpf_raw_tracepoint_args *context)
{
	__u64 lock = context->args[0], waiter = waiter_of(lock);
	__u32 flags = context->args[1];
	long earlier = find_open_wait(waiter);

	if (earlier != NOT_OPEN)
		close_wait(earlier, false, flags);

	__u64 weight = pick();

	if (!weight || bpf_ktime_get_ns() >= window.closes_at || !current_is_in_scope())
		return 0;

	struct open_wait *wait = claim_open_wait(waiter);

	if (!wait) {
		__sync_fetch_and_add(&lost_waits, 1);
		return 0;
	}

	long size = bpf_get_stack(context, wait->stack.addresses, sizeof(wait->stack.addresses), 0);

	wait->stack.depth = size > 0 ? (__u64)size / sizeof(__u64) : 0;
	hash_stack(&wait->stack);
	wait->key = (struct lock_key){ .lock_address = lock,
				       .stack = wait->stack.hash,
				       .flags = flags };
	describe_waiter(&wait->key);
	wait->weight = weight * window.scale;
	wait->since = bpf_ktime_get_ns();
	return 0;
}

SEC("raw_tp/contention_end")
int wait_ends(struct bpf_raw_tracepoint_args *context)
{
	long slot = find_open_wait(waiter_of(context->args[0]));

	if (slot != NOT_OPEN)
		close_wait(slot, true, 0);
	return 0;
}
