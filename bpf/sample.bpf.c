/*
 * The sampler: runs on each CPU's timer, walks the stack, and adds the sample
 * to a hash map that the recorder drains. A stack's frames go to the recorder
 * only the first time that their hash is seen.
 */
#include "bpf/count.h"
#include "bpf/identify.h"
#include "bpf/unwind.h"

#define NS_PER_MINUTE 60000000000ULL

/* The helpers that read memory are open only to programs under the GPL. */
char LICENSE[] SEC("license") = "Dual MIT/GPL";

/* Interrupt and softirq work on an idle CPU runs on another stack than the idle task's. */
static __always_inline bool is_idle(struct sample_context *context, struct task_struct *task)
{
	if (task->pid)
		return false;

	__u64 bottom = (__u64)BPF_CORE_READ(task, stack), top = bpf_task_pt_regs(task);

	return context->registers.sp >= bottom && context->registers.sp <= top;
}

static long add_kernel_frame(__u32 depth, struct walk **walk)
{
	return !add_frame(*walk, OBJECT_KERNEL, (*walk)->addresses[depth % MAX_KERNEL_FRAMES]);
}

static __always_inline void walk_kernel_stack(struct sample_context *context, struct walk *walk)
{
	if ((__s64)context->registers.pc >= 0)
		return;

	long size = bpf_get_stack(context, walk->addresses, sizeof(walk->addresses), 0);

	walk->frame_limit = MAX_KERNEL_FRAMES;
	if (size > 0)
		bpf_loop((__u64)size / 8, add_kernel_frame, &walk, 0);
	else
		add_frame(walk, OBJECT_KERNEL, context->registers.pc);
}

static __always_inline bool send_stack(struct walk *walk)
{
	__u64 callers = walk->frame_count ? walk->frame_count - 1 : 0;

	walk->key.stack = hash_add(walk->hash, walk->end);
	if (bpf_map_lookup_elem(&sent_stacks, &walk->key.stack))
		return true;
	walk->stack.header = (struct event_header){ walk->key.stack, EVENT_STACK, callers };
	walk->stack.end = walk->end;
	OPAQUE(callers);
	return callers <= MAX_KERNEL_FRAMES + MAX_USER_FRAMES &&
	       send_event(&sent_stacks, &walk->stack.header,
			  offsetof(struct stack_event, frames) + callers * sizeof(struct frame),
			  false);
}

/* The CPU is part of the key, so no other CPU writes the same entry. */
static __always_inline bool store(__u32 active, struct walk *walk)
{
	void *map = bpf_map_lookup_elem(&sample_maps, &active);

	if (!map)
		return false;

	struct sample_value *total = bpf_map_lookup_elem(map, &walk->key);

	if (!total)
		return !bpf_map_update_elem(map, &walk->key, &walk->value, BPF_NOEXIST);
	total->samples++;
	total->weight += walk->value.weight;
	for (__u32 i = 0; i < MAX_COUNTERS && i < config.counter_count; i++)
		total->counters[i] += walk->value.counters[i];
	return true;
}

SEC("perf_event")
int sample(struct sample_context *context)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct known_thread *thread = known_thread();
	struct walk *walk = this_walk();

	if (!walk || !thread)
		return 0;
	walk->key.cpu = bpf_get_smp_processor_id();
	take_counter_deltas(task, walk);
	if (is_idle(context, task))
		return 0;

	__u64 now = bpf_ktime_get_ns() + state.wall_clock_offset, minute = now / NS_PER_MINUTE;
	__u64 active = *(volatile __u32 *)&state.active_map;
	__u32 tally_number = active * TALLY_MINUTES + minute % TALLY_MINUTES;
	struct tally *tally = bpf_map_lookup_elem(&tallies, &tally_number);

	if (!tally)
		return 0;
	if (!tally->minute)
		tally->minute = minute;
	walk->value.samples = 1;
	walk->value.weight = context->period;
	tally->busy_ns += walk->value.weight;

	walk->ring_was_full = !refresh_thread(task, now, thread);
	if (!thread->in_scope)
		return 0;
	tally->seen++;
	/* The recorder has not drained for many minutes, and this one has no tally. */
	if (tally->minute != minute) {
		tally->lost[LOSS_MAP_FULL]++;
		return 0;
	}

	walk->key.slice = now / config.slice_ns;
	walk->key.pid = thread->pid;
	walk->key.tid = thread->tid;
	walk->key.cgroup = thread->cgroup;
	walk->key.root = root_key(task);
	bpf_get_current_comm(walk->key.comm, sizeof(walk->key.comm));
	walk->key.leaf = (struct frame){};
	walk->hash = walk->frame_count = 0;
	walk->end = STACK_WHOLE;
	walk_kernel_stack(context, walk);
	walk_user_stack(context, task, thread, walk);

	if (walk->ring_was_full || !send_stack(walk))
		tally->lost[LOSS_RING_FULL]++;
	else if (!store(active, walk))
		tally->lost[LOSS_MAP_FULL]++;
	return 0;
}
