#include "record/sources/waits/reasons.h"

#include "model/names/name_list.h"

#define IS_TESTED (UINT64_C(1) << 63)

/* Where a rule looks for its functions, and when. */
enum scope {
	KERNEL,		 /* the kernel's frames, in any sleep */
	UNINTERRUPTIBLE, /* the same, but only in an uninterruptible one */
	ASLEEP,		 /* the same, but only in an interruptible one */
	USER,		 /* the frames from the waiting function down, in an interruptible sleep */
	FUTEX_USER,	 /* the same, but only in a futex */
};

#define LAPSES true

/* The first rule that matches holds. A rule without functions goes by its hint alone. */
/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): rows read best in this order */
static const struct rule {
	enum scope scope;
	struct verdict verdict;
	const char *functions;
	enum wait_hint hint;
} rules[] = {
	{ KERNEL, { REASON_STOPPED }, "__refrigerator do_freezer_trap" },
	{ KERNEL, { REASON_LOCK }, "futex_lock_pi" },
	{ KERNEL,
	  { REASON_KERNEL_LOCK },
	  "mutex_lock* __mutex_lock* ww_mutex_lock* rt_mutex_lock* down down_killable down_read* "
	  "down_write* rwsem_down_* __percpu_down_read percpu_down_write percpu_rwsem_wait "
	  "__vma_start_write __vma_enter_locked" },
	{ KERNEL,
	  { REASON_MEMORY },
	  "try_to_free_pages try_to_free_mem_cgroup_pages try_to_compact_pages "
	  "*mem_cgroup_handle_over_high mem_cgroup_oom_synchronize" },
	{ KERNEL,
	  { REASON_PAGE_FAULT },
	  FAULT_FUNCTIONS " " NESTED_FAULT_FUNCTIONS " handle_mm_fault" },
	{ KERNEL,
	  { REASON_REMOTE_FILE },
	  "rpc_execute rpc_wait_bit_killable nfs_file_* *fuse_simple_request p9_client_rpc "
	  "ceph_mdsc_do_request cifs_send_recv compound_send_recv" },
	{ UNINTERRUPTIBLE, { REASON_DISK }, .hint = HINT_DISK },
	{ KERNEL,
	  { REASON_DISK },
	  "*_sys_fsync *_sys_fdatasync *_sys_sync* vfs_fsync* ksys_sync balance_dirty_pages* "
	  "jbd2_log_wait_commit xfs_log_force* blkcg_maybe_throttle_current" },
	{ UNINTERRUPTIBLE,
	  { REASON_DISK },
	  "jbd2_* wait_transaction_locked xlog_* xfs_buf_* btrfs_commit_transaction blk_* "
	  "submit_bio* wb_wait_for_completion mnt_want_write*" },

	{ USER,
	  { REASON_LOCK },
	  "ProcSleep XactLockTableWait LockAcquire* LWLockAcquire* lock_wait_suspend_thread "
	  "sync_array_wait_event" },
	{ USER,
	  { REASON_REPLY, LAPSES },
	  "getaddrinfo gethostbyname* getnameinfo SyncRepWaitForLSN" },
	{ FUTEX_USER,
	  { REASON_RUNTIME_PAUSE },
	  "SafepointSynchronize::block VMThread::execute VMThread::wait_until_executed" },
	{ FUTEX_USER,
	  { REASON_INTERPRETER_LOCK },
	  "take_gil PyEval_RestoreThread PyEval_AcquireThread PyGILState_Ensure "
	  "_PyThreadState_Attach gvl_acquire*" },
	{ FUTEX_USER,
	  { REASON_LOCK },
	  "*pthread_mutex_lock* *pthread_mutex_timedlock* *pthread_mutex_clocklock* mtx_lock "
	  "*pthread_mutex_cond_lock* *pthread_rwlock_* *lll_lock_wait* *lock_contended "
	  "*read_contended *write_contended *RawMutex::lock_slow *Mutex::LockSlow* runtime.lock2 "
	  "ObjectMonitor::enter* ObjectMonitor::EnterI ObjectSynchronizer::enter* *::monitorenter "
	  "*::complete_monitor_locking_C *ReentrantLock.lock* *Lock$ReadLock.lock* "
	  "*Lock$WriteLock.lock* *StampedLock.acquire* *Mutex#synchronize *Mutex#lock "
	  "rb_mutex_lock do_mutex_lock *Monitor.Enter* *Threading.Lock.* AwareLock::Enter*" },
	{ FUTEX_USER,
	  { REASON_TIMER },
	  "java.lang.Thread.sleep* System.Threading.Thread.Sleep* Kernel#sleep" },
	{ FUTEX_USER,
	  { REASON_CHILD },
	  "*pthread_join* *pthread_clockjoin* java.lang.Thread.join Thread#join Thread#value "
	  "_wait_for_tstate_lock ThreadHandle_join PyEvent_WaitTimed" },
	{ FUTEX_USER,
	  { REASON_OTHER_THREAD, LAPSES },
	  "*pthread_barrier_wait* *FutureTask.get *CompletableFuture.get *CompletableFuture.join "
	  "*Semaphore.acquire* *BlockingQueue.put *__future_base* */futures/_base.py:*" },
	{ FUTEX_USER,
	  { REASON_FUTEX },
	  "*threading.py:* */queue.py:* */futures/thread.py:* */multiprocessing/*" },
	/* Python's queues are made of the same locks, and a stripped build does not tell which. */
	{ FUTEX_USER, { REASON_LOCK, LAPSES }, "PyThread_acquire_lock* _PyMutex_LockTimed" },

	{ ASLEEP,
	  { REASON_FILE_LOCK },
	  "*_sys_flock fcntl_setlk* do_lock_file_wait *_lock_inode_wait" },
	{ ASLEEP,
	  { REASON_FULL_SOCKET },
	  "sk_stream_wait_memory sock_alloc_send_pskb unix_wait_for_peer" },
	{ ASLEEP, { REASON_FULL_PIPE }, "pipe_write anon_pipe_write n_tty_write" },
	{ ASLEEP, { REASON_REPLY }, "*_sys_connect" },
	{ ASLEEP, { REASON_REPLY, LAPSES }, .hint = HINT_CLIENT },
	{ ASLEEP,
	  { REASON_SOCKET },
	  "*_sys_accept* *_sys_recv* sock_read_iter sock_recvmsg *_sys_mq_timedreceive" },
	{ ASLEEP, { REASON_PIPE }, "pipe_read anon_pipe_read fifo_open eventfd_read" },
	{ ASLEEP, { REASON_TERMINAL }, "n_tty_read tty_read" },
	{ ASLEEP, { REASON_TIMER }, "*nanosleep* timerfd_read*" },
	{ ASLEEP, { REASON_CHILD }, "do_wait kernel_wait4 kernel_waitid" },
	{ ASLEEP, { REASON_FUTEX }, FUTEX_FUNCTIONS " futex_wait*" },
	{ ASLEEP,
	  { REASON_POLL },
	  "*_sys_epoll_* do_epoll_wait ep_poll do_sys_poll do_select core_sys_select "
	  "*_sys_io_uring_enter do_io_getevents inotify_read" },
	{ ASLEEP, { REASON_SIGNAL }, "*sigtimedwait *sigsuspend *_sys_pause signalfd_*" },
	{ ASLEEP, { REASON_GUEST_HALT }, "kvm_vcpu_block kvm_vcpu_halt" },
	{ ASLEEP, { REASON_KERNEL_WORK }, "kthread io_wq_worker io_wqe_worker vhost_task_fn" },
};

_Static_assert(ARRAY_SIZE(rules) < 64, "the rules that a frame matches are one word");

static uint64_t find_rules(const char *text)
{
	size_t length;
	bool is_kernel = frame_name_kind(text, &length) == FRAME_KERNEL;
	uint64_t matches = IS_TESTED;

	for (size_t i = 0; i < ARRAY_SIZE(rules); i++)
		if (is_kernel == (rules[i].scope < USER) && name_list_has(rules[i].functions, text))
			matches |= UINT64_C(1) << i;
	return matches;
}

static bool is_in_futex(uint64_t matches)
{
	for (size_t i = 0; i < ARRAY_SIZE(rules); i++)
		if (rules[i].scope == ASLEEP && rules[i].verdict.reason == REASON_FUTEX)
			return matches >> i & 1;
	return false;
}

static bool applies(enum scope scope, enum thread_state state, uint64_t matches)
{
	if (scope == KERNEL || scope == UNINTERRUPTIBLE)
		return scope == KERNEL || state == THREAD_UNINTERRUPTIBLE;
	return state == THREAD_ASLEEP && (scope != FUTEX_USER || is_in_futex(matches));
}

enum wait_reason reason_of_state(const struct wait_place *place)
{
	static const enum wait_reason reasons[] = { [THREAD_QUEUED] = REASON_RUN_QUEUE,
						    [THREAD_THROTTLED] = REASON_QUOTA,
						    [THREAD_UNINTERRUPTIBLE] = REASON_KERNEL,
						    [THREAD_ASLEEP] = REASON_UNKNOWN,
						    [THREAD_STOPPED] = REASON_STOPPED };

	return place->hint == HINT_DISK ? REASON_DISK : reasons[place->state];
}

/* What lies above the program's own function says nothing about this wait. */
static size_t first_telling_frame(struct reason_finder *finder, const struct profile *profile,
				  struct stack stack)
{
	size_t depth = waiting_function_depth(profile, stack, &finder->roles);

	return waiting_function_is_own(&finder->roles, stack.frames[depth]) ? depth : 1;
}

struct verdict reason_find(struct reason_finder *finder, const struct profile *profile,
			   struct stack stack, const struct wait_place *place)
{
	uint64_t matches = 0;

	for (size_t depth = first_telling_frame(finder, profile, stack); depth < stack.depth;
	     depth++) {
		uint64_t *known = vec_grow_to(&finder->rules, stack.frames[depth]);

		*known = *known ?: find_rules(profile_frame_text(profile, stack.frames[depth]));
		matches |= *known;
	}
	for (size_t i = 0; i < ARRAY_SIZE(rules); i++) {
		const struct rule *rule = &rules[i];

		if ((place->state == THREAD_ASLEEP || place->state == THREAD_UNINTERRUPTIBLE) &&
		    applies(rule->scope, place->state, matches) &&
		    (rule->functions ? matches >> i & 1 : place->hint == rule->hint))
			return rule->verdict;
	}
	return (struct verdict){ place->state == THREAD_ASLEEP ? REASON_OTHER
							       : reason_of_state(place) };
}

void reason_finder_free(struct reason_finder *finder)
{
	vec_free(&finder->roles);
	vec_free(&finder->rules);
}
