#include "analysis/locks/likely_locks.h"

#include "base/mem.h"
#include "model/names/name_list.h"

#define SPINLOCK (1 << SPIN_SPINLOCK | 1 << SPIN_PARAVIRT | 1 << SPIN_INTERRUPTS_OFF)
#define RWLOCK (1 << SPIN_RWLOCK)
#define MUTEX (1 << SPIN_MUTEX)
#define RWSEM (1 << SPIN_RWSEM)

static const struct {
	const char *lock;
	unsigned kinds;
	const char *functions;
} locks[] = {
	{ "zone->lock", SPINLOCK,
	  "rmqueue* __rmqueue_pcplist get_page_from_freelist free_pcppages_bulk free_one_page "
	  "__free_pages_ok isolate_freepages_block fast_isolate_freepages" },
	{ "lruvec->lru_lock", SPINLOCK,
	  "folio_lruvec_lock* lock_page_lruvec* shrink_inactive_list shrink_active_list "
	  "evict_folios" },
	/* Up to Linux 5.10 the lock is the node's, and this function takes it itself. */
	{ "pgdat->lru_lock", SPINLOCK, "pagevec_lru_move_fn" },
	{ "a page table's lock", SPINLOCK,
	  "pte_offset_map_lock __pte_offset_map_lock do_anonymous_page do_huge_pmd_anonymous_page "
	  "__pmd_trans_huge_lock" },
	{ "rq->__lock", SPINLOCK, "raw_spin_rq_lock* double_rq_lock finish_task_switch" },
	{ "a futex bucket's lock", SPINLOCK,
	  "futex_wake futex_wake_op futex_q_lock futex_wait_setup futex_requeue futex_unqueue" },
	{ "the file's flc_lock", SPINLOCK, "flock_lock_inode posix_lock_inode posix_test_lock" },
	{ "a dentry's d_lock", SPINLOCK, "lockref_* dput __d_lookup" },
	{ "files->file_lock", SPINLOCK,
	  "alloc_fd __alloc_fd close_fd __close_fd pick_file file_close_fd put_unused_fd" },
	{ "the socket's lock", SPINLOCK, "lock_sock_nested release_sock tcp_v4_rcv tcp_v6_rcv" },
	{ "a qdisc's lock", SPINLOCK, "__dev_queue_xmit sch_direct_xmit" },
	{ "kvm->mmu_lock", SPINLOCK | RWLOCK,
	  "kvm_tdp_page_fault kvm_tdp_mmu_page_fault direct_page_fault user_mem_abort "
	  "kvm_mmu_notifier_*" },
	{ "tasklist_lock", RWLOCK, "copy_process do_exit release_task do_wait __do_wait" },
	{ "pipe->mutex", MUTEX, "pipe_read pipe_write anon_pipe_read anon_pipe_write" },
	{ "rtnl_mutex", MUTEX, "rtnl_lock rtnetlink_rcv_msg" },
	{ "mm->mmap_lock", RWSEM, "vm_mmap_pgoff __vm_munmap do_mprotect_pkey *_sys_brk" },
};

const char *lock_likely_wanted_by(enum spin_kind kind, const char *function)
{
	for (size_t i = 0; i < ARRAY_SIZE(locks); i++)
		if ((locks[i].kinds >> kind & 1) && name_list_has(locks[i].functions, function))
			return locks[i].lock;
	return NULL;
}
