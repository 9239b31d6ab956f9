/*
 * The sampler. Its programs run on each CPU's events. They take the thread, the counters and the
 * kernel stack, and hand the user stack to the unwinders. The sample then goes into a log that
 * the recorder drains. A stack's frames are sent only the first time that their hash is seen.
 *
 * skel/rules.mk adds each runtime's unwinder.h to this file.
 */
#include "bpf/kernel/thinning.h"
#include "bpf/programs/finish.h"
#include "bpf/programs/identify.h"
#include "bpf/programs/settle.h"
#include "bpf/programs/store.h"
#include "bpf/programs/task_times.h"
#include "bpf/programs/user_stack.h"

#define NS_PER_MINUTE 60000000000ULL
#define MAX_ENTRY_FRAMES 2

struct event_thinning {
	__u64 countdown;
	struct thinning thinning;
};

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, MAX_EVENTS);
	__type(key, __u32);
	__type(value, struct event_thinning);
} thinnings SEC(".maps");

/* One occurrence of an event. */
struct hit {
	void *context;
	__u32 event;
	__u64 time; /* monotonic */
	__u64 weight;
	__u64 pc;
	bool is_tracepoint;
	bool on_task_stack; /* in the kernel, and not in an interrupt's handler */
};

static __always_inline const volatile struct event_config *event_of(const struct hit *hit)
{
	return &config.events[hit->event % MAX_EVENTS];
}

static __always_inline __u64 thin_hit(const struct hit *hit, __u64 now)
{
	const volatile struct event_config *event = event_of(hit);
	__u32 number = hit->event;
	struct event_thinning *own = bpf_map_lookup_elem(&thinnings, &number);

	if (!own || ++own->countdown < event->period)
		return 0;
	own->countdown = 0;
	return event->period * thin(&own->thinning, event->budget, now / NS_PER_SECOND);
}

LOOP_STEP(add_kernel_caller)
{
	struct walk *walk = walk_of(context);

	return !walk ||
	       !add_frame(walk, OBJECT_KERNEL, walk->addresses[(step + 1) % MAX_KERNEL_FRAMES]);
}

/*
 * arm64's kernel follows frame records, and a function that calls nothing makes none. Its caller is
 * then only in the link register. The recorder drops a value that is left from the leaf's own call.
 */
static __always_inline void add_link_register(const struct hit *hit, struct walk *walk)
{
#if UNWIND_ARM64
	const struct sample_context *context = hit->context;
	__u64 link = context->registers.x[DWARF_ARM64_LR];
	__u64 address = link | ~CODE_ADDRESS_MASK, before = 0;

	/* In the entry code it is still the user's. Bit 55 tells, since no signature covers it. */
	if (!(link >> 55 & 1))
		return;
	bpf_probe_read_kernel(&before, sizeof(before), (void *)(address - sizeof(before)));
	if (address != walk->addresses[1] && ends_in_call(before))
		add_frame(walk, OBJECT_LINK_REGISTER, address);
#endif
}

static __always_inline void walk_kernel_stack(const struct hit *hit, struct walk *walk)
{
	long size = bpf_get_stack(hit->context, walk->addresses, sizeof(walk->addresses), 0);

	if (size > 0) {
		add_frame(walk, OBJECT_KERNEL, walk->addresses[0]);
		if (!hit->is_tracepoint)
			add_link_register(hit, walk);
		LOOP((__u64)size / 8 - 1, MAX_KERNEL_FRAMES, add_kernel_caller, &walk);
	} else if (!walk->frame_count && !hit->is_tracepoint) {
		add_frame(walk, OBJECT_KERNEL, hit->pc);
	}
	/* The kernel does not say that it has cut a stack at its limit. */
	if (size <= 0 || (__u64)size / 8 >= config.max_kernel_frames ||
	    walk->frame_count == walk->frame_limit) {
		walk->frame_limit = MAX_KERNEL_FRAMES;
		add_frame(walk, OBJECT_GAP, 0);
	}
}

/* The hardware's own address goes first. The recorder sees if the stack below still fits it. */
static __always_inline void add_precise_leaf(const struct hit *hit, struct task_struct *task,
					     struct known_thread *thread, struct walk *walk)
{
	walk->key.flags |= SAMPLE_PRECISE;
	if ((__s64)hit->pc < 0) {
		add_frame(walk, OBJECT_KERNEL, hit->pc);
		return;
	}
	refresh_mappings(task, thread);
	if (!add_address(hit->pc))
		add_frame(walk, OBJECT_UNKNOWN, 0);
}

static __always_inline void begin_stacks(const struct hit *hit, struct task_struct *task,
					 struct known_thread *thread, struct walk *walk)
{
	bool in_kernel = hit->is_tracepoint || (__s64)hit->pc < 0;

	reset_walk(walk);
	/* An interrupt of a guest is taken just after the exit, before KVM clears this flag. */
	if (hit->on_task_stack && (TASK_FIELD(task, flags) & PF_VCPU)) {
		add_frame(walk, OBJECT_GUEST, 0);
		begin_user_stack(hit->context, walk);
		return;
	}
	if (config.has_precise && event_of(hit)->is_precise)
		add_precise_leaf(hit, task, thread, walk);
	if (in_kernel)
		walk_kernel_stack(hit, walk);
	/* An NMI can land in the kernel's entry code, before the user's registers are saved. */
	if (event_of(hit)->is_hardware && in_kernel && !hit->on_task_stack &&
	    TASK_FIELD(task, mm) &&
	    walk->frame_count <= MAX_ENTRY_FRAMES + event_of(hit)->is_precise)
		walk->end = STACK_KERNEL_ENTRY;
	else
		begin_user_stack(hit->context, walk);
}

static __always_inline void keep_walk(struct walk *walk)
{
	if (walk->ring_was_full || !send_stack(walk))
		count_loss(walk, LOSS_RING_FULL);
	else if (!store_sample())
		count_loss(walk, LOSS_MAP_FULL);

	struct tally *tally = config.is_timed ? find_tally(walk->tally) : NULL;

	if (tally)
		tally->spent_ns += bpf_ktime_get_ns() - walk->started_at;
}

/* Fills in all of the sample but its stack. Its own function keeps the caller's frame small. */
__noinline int describe_sample(__u32 event, __u64 time, __u64 now, __u64 weight)
{
	struct task_struct *task = typed_task();
	struct known_thread *thread = known_thread(task);
	struct walk *walk = this_walk();

	if (!walk || !thread)
		return 0;
	if (config.counter_count && !event)
		count_for_sample(thread, &walk->value, time / NS_PER_SECOND);
	walk->started_at = time;
	walk->value.samples = 1;
	walk->value.weight = weight;
	walk->key.event = event;
	walk->key.cpu = bpf_get_smp_processor_id();
	walk->key.slice = now / config.slice_ns;
	walk->key.pid = thread->pid;
	walk->key.tid = thread->tid;
	walk->key.cgroup = thread->cgroup;
	walk->key.root = thread->root;
	copy_comm(task, walk->key.comm);
	return 0;
}

/*
 * Returns whether the hit has become a sample, which the unwinders must finish. Without a walk, the
 * hit came in the middle of another event's, and can only be counted.
 */
static __always_inline bool begin_sample(const struct hit *hit, struct walk *walk, __u64 now,
					 struct tally *tally)
{
	struct task_struct *task = typed_task();
	struct known_thread *thread = known_thread(task);
	__u64 weight = hit->weight;

	if (!thread)
		return false;
	tally->weight += weight;
	if (walk)
		walk->ring_was_full = !refresh_thread(now);
	if (walk ? !thread->in_scope : !current_is_in_scope())
		return false;
	if (config.has_thinning && event_of(hit)->budget && !(weight = thin_hit(hit, now)))
		return false;
	tally->seen++;
	/* A tally of another minute: the recorder has not drained for many. */
	if (!walk || tally->minute != now / NS_PER_MINUTE) {
		tally->lost[walk ? LOSS_MAP_FULL : LOSS_NESTED]++;
		return false;
	}

	describe_sample(hit->event, hit->time, now, weight);
	begin_stacks(hit, task, thread, walk);
	walk->key.program = thread->program;
	return true;
}

/* `unwinders` is the table of programs that have the caller's type. */
static __always_inline void take_hit(const struct hit *hit, struct walk *walk, void *unwinders)
{
	__u64 now = hit->time + state.wall_clock_offset, minute = now / NS_PER_MINUTE;
	__u32 batch = *(volatile __u32 *)&state.batch, place = minute % TALLY_MINUTES;
	__u32 number = (batch % 2 * config.event_count + hit->event) * TALLY_MINUTES + place;
	struct tally *tally = find_tally(number);

	if (!tally)
		return;
	if (!tally->minute)
		tally->minute = minute;
	if (begin_sample(hit, walk, now, tally)) {
		walk->batch = batch;
		walk->tally = number;
		start_unwinding(hit->context, unwinders, walk);
		return;
	}
	if (config.is_timed)
		tally->spent_ns += bpf_ktime_get_ns() - hit->time;
}

/*
 * The kernel keeps programs on perf events out of each other's way, but not those on tracepoints.
 * The claim need not be atomic: a program that interrupts this one also ends before it goes on.
 */
static __always_inline struct walk *claim_walk(void)
{
	struct walk *walk = this_walk();

	if (!walk || (config.has_tracepoints && walk->is_claimed))
		return NULL;
	walk->is_claimed = true;
	asm volatile("" ::: "memory");
	walk->key.flags = 0;
	FOR_EACH_COUNTER(i)
		walk->value.counters[i] = 0;
	return walk;
}

/* Every sample starts with cold caches. Misses that start together take the time of one. */
static __always_inline void warm_up(struct task_struct *task, struct walk *walk)
{
	struct known_thread *thread = known_thread(task);
	struct stint *stint = this_stint();

	if (!walk || !thread || !stint)
		return;
	TOUCH(state.batch);
	TOUCH(stint->is_busy);
	TOUCH(thread->stamp);
	TOUCH(thread->recent_rules[0]);
	TOUCH(thread->mappings[0].start);
	TOUCH(thread->mappings[2].start);
	TOUCH(thread->mappings[3].is_jit);
	TOUCH(walk->hash);
	TOUCH(walk->code.start);
	TOUCH(walk->registers.pc);

	struct thread_counts *counts = counts_at(thread->counts_slot);
	struct keyed_sum *entry = log_entry(&walk->block, walk->block.used);
	struct tally *tally = find_tally(walk->tally);

	if (counts)
		TOUCH(counts->task);
	if (entry)
		TOUCH(entry->key.slice);
	if (tally)
		TOUCH(tally->minute);
	if (BASIC_BPF)
		return;
	TOUCH(task->start_boottime);
	TOUCH(task->nvcsw);
	TOUCH(task->self_exec_id);
	TOUCH(task->comm[0]);
	TOUCH(task->cgroups);
	TOUCH(task->fs->root.mnt);
	TOUCH(task->mm->start_code);
}

/* The recorder puts the number in a field that is of no use to an event without a ring buffer. */
static __always_inline __u32 event_number(void *context)
{
	struct bpf_perf_event_data_kern *data = untyped(context);

	return BPF_CORE_READ(data, event, attr.wakeup_events) % MAX_EVENTS;
}

static __always_inline bool is_on_task_stack(struct task_struct *task, __u64 sp)
{
	/* The idle task has no user registers, and on some kernels its stack uses their room. */
	__u64 top = user_registers_address(task) +
		    (TASK_FIELD(task, pid) ? 0 : bpf_core_type_size(struct pt_regs));

	return sp >= (__u64)BPF_CORE_READ(task, stack) && sp <= top;
}

SEC("perf_event")
int sample(struct sample_context *context)
{
	struct task_struct *task = typed_task();
	struct stint *stint = config.measures_stints ? this_stint() : NULL;
	struct hit hit = { .context = context, .pc = context->registers.pc };

	hit.on_task_stack = (__s64)hit.pc < 0 && is_on_task_stack(task, context->registers.sp);
	if (stint)
		stint->second = bpf_ktime_get_ns() / NS_PER_SECOND;
	/* Interrupt and softirq work on an idle CPU runs on another stack than the idle task's. */
	if (hit.on_task_stack && !TASK_FIELD(task, pid))
		return 0;

	struct walk *walk = claim_walk();

	hit.event = config.event_count > 1 ? event_number(context) : 0;
	hit.weight = context->period;
	hit.time = bpf_ktime_get_ns();
	warm_up(task, walk);
	take_hit(&hit, walk, &event_unwinders);
	release_walk(walk);
	return 0;
}

static __always_inline int sample_tracepoint(struct bpf_raw_tracepoint_args *context, __u32 event)
{
	struct hit hit = { .context = context, .event = event, .is_tracepoint = true };

	if (event_of(&hit)->is_one_syscall && context->args[1] != event_of(&hit)->syscall)
		return 0;

	struct walk *walk = claim_walk();

	hit.time = bpf_ktime_get_ns();
	take_hit(&hit, walk, &tracepoint_unwinders);
	release_walk(walk);
	return 0;
}

/* Before Linux 6.10 a program cannot tell which raw tracepoint ran it, so each has its own. */
#define TRACEPOINT_PROGRAM(number)                                                   \
	SEC("raw_tp")                                                                \
	int tracepoint_##number(struct bpf_raw_tracepoint_args *context)             \
	{                                                                            \
		return sample_tracepoint(context, config.tracepoint_events[number]); \
	}

TRACEPOINT_PROGRAM(0)
TRACEPOINT_PROGRAM(1)
TRACEPOINT_PROGRAM(2)
TRACEPOINT_PROGRAM(3)
