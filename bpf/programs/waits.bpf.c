/*
 * The visitor. The recorder runs it over all threads a few times a second, by reading a task
 * iterator. It takes the stacks of those that wait, with the sampler's unwinders and tables. It
 * hooks nothing, so it costs a context switch nothing.
 *
 * skel/rules.mk builds it with VISITS_TASKS, and adds each runtime's unwinder.h.
 */
#include "bpf/programs/finish.h"
#include "bpf/programs/survey.h"
#include "bpf/programs/thread_state.h"
#include "bpf/programs/user_stack.h"

#define SEARCH_STEPS 18
#define WALK_TRIES 4
#define NEXT_SLEEP_WITHIN 40000
#define MAX_SPINS 1024
/* A thread that has slept for longer will still be there when the missing table has come. */
#define MAX_REST_FOR_SNAPSHOT (2 * NS_PER_SECOND)

_Static_assert(1 << SEARCH_STEPS > MAX_EXPECTED_THREADS, "a search must reach every thread");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(max_entries, MAX_EXPECTED_THREADS);
	__type(key, __u32);
	__type(value, struct expected_thread);
} expected_threads SEC(".maps");

struct round_state round_state;
struct visit visit;

/* The visitor sends the stack itself, once it knows that the thread has not moved. */
static __always_inline void keep_walk(struct walk *walk)
{
}

/* Past the table's end, the ID is greater than any. */
static __always_inline struct expected_thread expected_at(__u32 index)
{
	const struct expected_thread *expected = bpf_map_lookup_elem(&expected_threads, &index);

	return expected && index < round_state.expected_count ? *expected
							      : (struct expected_thread){ ~0U };
}

/* Moves the cursor past threads that have ended, if the last of 2^bit more is one of them. */
__noinline int skip_ended(__u32 bit, __u32 tid)
{
	if (expected_at(round_state.cursor + (1U << bit) - 1).tid < tid)
		round_state.cursor += 1U << bit;
	return 0;
}

/* Returns the stamp with which the recorder knows the thread, or 0. */
__noinline __u32 expected_stamp(__u32 tid)
{
	if (expected_at(round_state.cursor).tid < tid)
		for (int bit = SEARCH_STEPS - 1; bit >= 0; bit--)
			skip_ended(bit, tid);

	struct expected_thread expected = expected_at(round_state.cursor);

	round_state.cursor += expected.tid == tid;
	return expected.tid == tid ? expected.stamp : 0;
}

/* Covers all that a visit tells of a thread that is not running. It is never 0. */
static __always_inline __u32 stamp_of(struct task_struct *task, __u64 switches,
				      enum thread_state now)
{
	const __u64 *name = (const __u64 *)task->comm;
	__u64 stamp = hash_add(hash_add(hash_add(0, task->start_time), now), switches);

	stamp = hash_add(hash_add(stamp, name[0]), name[1]);
	return hash_add(stamp, (__u64)untyped(task->cgroups)) | 1;
}

/* The function that the call before a return address leads to, or 0 if it is an indirect one. */
static __always_inline __u64 callee_before(__u64 address)
{
	__u64 code = 0;

	bpf_probe_read_kernel(&code, sizeof(code), (void *)(address - sizeof(code)));
#if UNWIND_ARM64
	return code >> 58 == 0x25 ? address - 4 + ((__s64)(code << 6) >> 38) * 4 : 0;
#else
	return (code >> 24 & 0xff) == 0xe8 ? address + ((__s64)code >> 32) : 0;
#endif
}

LOOP_STEP(add_kernel_frame)
{
	struct walk *walk = this_walk();

	return !walk || !add_frame(walk, OBJECT_KERNEL, walk->addresses[step % MAX_KERNEL_FRAMES]);
}

LOOP_STEP(follow_frame_pointer)
{
	struct walk *walk = this_walk();
	__u64 record[2];

	if (!walk)
		return 1;

	__u64 *pointer = &walk->registers.value[REGISTER_FP];

	if (bpf_probe_read_kernel(record, sizeof(record),
				  (void *)fetch_user(*pointer, sizeof(record), false)))
		return 1;
	*pointer = record[0] > *pointer ? record[0] : 0;
	return !add_address((record[1] & CODE_ADDRESS_MASK) - 1);
}

/* `size` is that of the kernel's frames in walk->addresses. Returns an enum user_mode. */
__noinline int begin_walk(long size)
{
	struct walk *walk = this_walk();

	if (!walk)
		return USER_NONE;
	reset_walk(walk);
	forget_tables();
	walk->started_at = visit.time;
	walk->takes_no_snapshot = visit.rested_ns > MAX_REST_FOR_SNAPSHOT;
	LOOP(size > 0 ? (__u64)size / 8 : 0, MAX_KERNEL_FRAMES, add_kernel_frame, NULL);
	visit.place.callee = size > 0 ? callee_before(walk->addresses[0]) : 0;
	if (size < 0 || (__u64)size / 8 >= config.max_kernel_frames) {
		walk->frame_limit = MAX_KERNEL_FRAMES;
		add_frame(walk, OBJECT_GAP, 0);
	}

	enum user_mode mode = enter_user_stack();

	if (mode == USER_NONE)
		return mode;
	walk->end = mode == USER_32_BIT		 ? STACK_32_BIT
		    : !direct_map.levels	 ? STACK_KERNEL_ONLY
		    : config.frame_pointers_only ? STACK_FRAME_POINTERS
						 : STACK_GOES_ON;
	walk->is_unwinding = walk->end == STACK_GOES_ON;
	if (!walk->is_unwinding)
		add_address(walk->registers.pc);
	if (walk->end == STACK_FRAME_POINTERS)
		LOOP(MAX_KERNEL_FRAMES, MAX_KERNEL_FRAMES, follow_frame_pointer, NULL);
	return mode;
}

/* Fills in all of the visit but its stack. False if the thread is out of scope. */
__noinline int describe_visit(__u32 tid, __u32 known_stamp)
{
	struct task_struct *task = current_task();
	struct known_thread *thread = known_thread(task);
	struct walk *walk = this_walk();
	__u32 pid = local_pid(task);

	if (!walk || !thread || pid == config.recorder_pid ||
	    (!known_stamp && !in_scope((__u64)task, pid)))
		return false;
	visit = (struct visit){ tid | VISIT_FOLLOWS, pid, .time = bpf_ktime_get_ns() };
	walk->ring_was_full = !refresh_thread(visit.time);
	visit.cgroup = thread->cgroup;
	visit.place.root = thread->root;
	copy_comm(task, visit.comm);
	read_accounts(&visit);
	return thread->in_scope != 0;
}

/* Gives the visit the walk's stack. False if the ring has no room for that. */
__noinline int send_place(int mode)
{
	struct known_thread *thread = known_thread(current_task());
	struct walk *walk = this_walk();

	if (!walk || !thread || walk->ring_was_full || !send_stack(walk))
		return false;
	visit.place.stack = walk->key.stack;
	visit.place.leaf = walk->key.leaf;
	visit.place.program = thread->program;
	visit.place.end = walk->end;
	if (visit.place.state == THREAD_ASLEEP && mode == USER_64_BIT && awaits_server())
		visit.place.hint = HINT_CLIENT;
	return true;
}

__noinline int still_runs(__u64 deadline)
{
	struct task_struct *task = current_task();

	/* NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): see is_in_exec() */
	return bpf_core_field_exists(task->on_cpu) && TASK_BITFIELD(task, on_cpu) &&
	       bpf_ktime_get_ns() < deadline;
}

/* Gives a thread that has just woken a moment to leave its CPU again. */
__noinline int await_next_sleep(void)
{
	__u64 deadline = bpf_ktime_get_ns() + NEXT_SLEEP_WITHIN;

	for (int i = 0; i < MAX_SPINS && still_runs(deadline);)
		i++;
	return 0;
}

/*
 * A walk counts only if the thread has not run meanwhile, or its frames may be of two stacks. That
 * alone would lose most waits that are about as short as a walk. But such waits come in runs, and a
 * second walk is quick, so the next one stands in. Returns the visit's stamp, or 0 for no stack.
 */
static __always_inline __u32 take_stack(struct task_struct *task, __u64 switches)
{
	struct walk *walk = this_walk();

	/* The samples of running threads have the first call on the ring. */
	if (!walk || round_state.skips_stacks || ring_is_fuller_than(2))
		return 0;
	for (int try = 0; try < WALK_TRIES; try++) {
		int mode = begin_walk(
			bpf_get_task_stack(task, walk->addresses, sizeof(walk->addresses), 0));

		start_unwinding(NULL, NULL, walk);
		if (!is_on_cpu(task) && switch_count(task) == switches)
			return send_place(mode) ? stamp_of(task, switches, visit.place.state) : 0;
		await_next_sleep();
		switches = switch_count(task);
		if (thread_state(task) != visit.place.state)
			break;
	}
	return 0;
}

SEC("iter/task")
int visit_task(struct bpf_iter__task *context)
{
	struct task_struct *task = context->task;

	if (!task || task->exit_state)
		return 0;
	visited_task = (__u64)untyped(task);

	__u32 tid = state.pid_level ? local_tid(current_task()) : (__u32)task->pid;
	__u64 switches = switch_count(task);
	enum thread_state now = thread_state(task);
	bool awaits_disk = now == THREAD_UNINTERRUPTIBLE && is_in_iowait();
	__u32 expected = expected_stamp(tid);

	if (stamp_of(task, switches, now) == expected) {
		bpf_seq_write(context->meta->seq, &tid, sizeof(tid));
	} else if (describe_visit(tid, expected)) {
		visit.place.state = now;
		visit.place.hint = awaits_disk ? HINT_DISK : HINT_NONE;
		visit.stamp = now == THREAD_RUNNING ? 0 : take_stack(task, switches);
		bpf_seq_write(context->meta->seq, &visit, sizeof(visit));
	}
	return 0;
}
