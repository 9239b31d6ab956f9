/* What the scheduler knows of the visited thread, and what its system call is about. */
#pragma once

#include "bpf/unwind/user_pages.h"
#include "bpf/unwind/walk.h"

#define TASK_UNINTERRUPTIBLE 0x2
#define TASK_STOPPED_OR_TRACED 0xc
#define TASK_WAKING 0x200
#define TASK_NOLOAD 0x400
#define TASK_FROZEN 0x8000

#define S_IFSOCK 0140000
#define IPPROTO_TCP 6

enum system_call {
#if UNWIND_ARM64
	CALL_READ = 63,
	CALL_READV = 65,
	CALL_RECVFROM = 207,
	CALL_RECVMSG = 212,
	CALL_PPOLL = 73,
	CALL_POLL = CALL_PPOLL,
#else
	CALL_READ = 0,
	CALL_READV = 19,
	CALL_RECVFROM = 45,
	CALL_RECVMSG = 47,
	CALL_PPOLL = 271,
	CALL_POLL = 7,
#endif
};

/* `task` is a typed pointer. The field got its present name in Linux 5.14. */
static __always_inline __u32 state_bits(struct task_struct *task)
{
	struct task_struct___5_10 *task_5_10 = (void *)task;

	return bpf_core_field_exists(task->__state) ? task->__state : task_5_10->state;
}

static __always_inline bool is_on_cpu(struct task_struct *task)
{
	/* A kernel for one CPU has no such field, and there only the visitor runs. */
	return bpf_core_field_exists(task->on_cpu) && task->on_cpu;
}

/* It is read in its place among the reads of `on_cpu`, since the order shows a race. */
static __always_inline __u64 switch_count(struct task_struct *task)
{
	asm volatile("" ::: "memory");

	__u64 count = task->nvcsw + task->nivcsw;

	asm volatile("" ::: "memory");
	return count;
}

/* When the visitor's own thread got its CPU, on the scheduler's clock. 0 if that is not kept. */
static __always_inline __u64 scheduler_now(void)
{
	struct task_struct *visitor = (void *)bpf_get_current_task();

	return bpf_core_field_exists(visitor->sched_info.last_arrival)
		       ? BPF_CORE_READ(visitor, sched_info.last_arrival)
		       : 0;
}

static __always_inline enum thread_state state_when_runnable(void)
{
	struct task_struct *task = current_task();
	struct cfs_rq *queue = NULL;

	if (bpf_core_field_exists(queue->throttle_count) &&
	    BPF_CORE_READ(task, se.cfs_rq, throttle_count) > 0)
		return THREAD_THROTTLED;
	/* The thread that the visitor itself has just pushed off its CPU would be running. */
	return bpf_core_field_exists(task->sched_info.last_queued) &&
			       BPF_CORE_READ(task, sched_info.last_queued) == scheduler_now()
		       ? THREAD_RUNNING
		       : THREAD_QUEUED;
}

static __always_inline enum thread_state thread_state(struct task_struct *task)
{
	if (is_on_cpu(task))
		return THREAD_RUNNING;

	__u32 bits = state_bits(task);

	if (!bits || (bits & TASK_WAKING))
		return state_when_runnable();
	if (bits & (TASK_STOPPED_OR_TRACED | TASK_FROZEN))
		return THREAD_STOPPED;
	return (bits & (TASK_UNINTERRUPTIBLE | TASK_NOLOAD)) == TASK_UNINTERRUPTIBLE
		       ? THREAD_UNINTERRUPTIBLE
		       : THREAD_ASLEEP;
}

static __always_inline void read_accounts(struct visit *visit)
{
	struct task_struct *task = current_task();

	visit->born_at = BPF_CORE_READ(task, start_time);
	visit->sleeps = BPF_CORE_READ(task, nvcsw);
	visit->ran_ns = BPF_CORE_READ(task, se.sum_exec_runtime);
	if (bpf_core_field_exists(task->ioac.read_bytes))
		visit->disk_bytes = BPF_CORE_READ(task, ioac.read_bytes) +
				    BPF_CORE_READ(task, ioac.write_bytes);
	visit->queued_ns = WAIT_UNKNOWN;
	if (!bpf_core_field_exists(task->sched_info.run_delay))
		return;

	__u64 now = scheduler_now(), arrived_at = BPF_CORE_READ(task, sched_info.last_arrival);
	__u64 delay = BPF_CORE_READ(task, sched_info.run_delay);
	__u64 queued_at = BPF_CORE_READ(task, sched_info.last_queued);

	/* The kernel adds a wait in the run queue only when it ends. */
	visit->queued_ns = delay + (queued_at && queued_at < now ? now - queued_at : 0);
	visit->rested_ns = arrived_at && arrived_at < now ? now - arrived_at : 0;
}

/* The one descriptor that the thread's system call waits to read from, or a number past any. */
static __always_inline __u32 awaited_descriptor(const struct saved_registers *saved)
{
#if UNWIND_ARM64
	struct pt_regs *registers = (void *)user_registers_address(current_task());
	__u64 call = BPF_CORE_READ(registers, syscallno), count = saved->x[1];
	__u64 first = BPF_CORE_READ(registers, orig_x0);
#else
	__u64 call = saved->orig_rax, first = saved->rdi, count = saved->rsi;
#endif
	__u32 descriptor = ~0U;

	if (call == CALL_READ || call == CALL_READV || call == CALL_RECVFROM ||
	    call == CALL_RECVMSG)
		return first;
	if ((call != CALL_POLL && call != CALL_PPOLL) || count != 1 ||
	    read_user(&descriptor, sizeof(descriptor), (void *)first))
		return ~0U;
	return descriptor;
}

/* A socket that was accepted has its listener's backlog. One that has connected has none. */
__noinline int awaits_server(void)
{
	struct fdtable *table = BPF_CORE_READ(current_task(), files, fdt);
	struct walk *walk = this_walk();
	struct file *file = NULL;

	if (!walk)
		return false;

	__u32 descriptor = awaited_descriptor(&walk->saved);

	if (descriptor >= BPF_CORE_READ(table, max_fds))
		return false;
	bpf_probe_read_kernel(&file, sizeof(void *), BPF_CORE_READ(table, fd) + descriptor);
	if ((BPF_CORE_READ(file, f_inode, i_mode) & S_IFMT) != S_IFSOCK)
		return false;

	struct socket *socket = BPF_CORE_READ(file, private_data);
	struct sock *sock = BPF_CORE_READ(socket, sk);

	return BPF_CORE_READ(sock, sk_protocol) == IPPROTO_TCP &&
	       !BPF_CORE_READ(sock, sk_max_ack_backlog);
}

static __always_inline bool is_in_iowait(void)
{
	/* NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): see is_in_exec() */
	return TASK_BITFIELD(current_task(), in_iowait);
}
