/*
 * Recognizes the kernel's best-known locks by the structure that holds them. What it reads near a
 * lock may belong to anything, so it only compares those values, and never follows them.
 */
#pragma once

#include "bpf/abi/locks.h"
#include "bpf/kernel/common.h"

#define MAX_ZONES 5
#define IS_FIELD(lock, object, field) \
	((lock) == (__u64)(object) + bpf_core_field_offset((object)->field))

static __always_inline bool is_run_queue_lock(__u64 lock)
{
	struct rq *queue = NULL;

	/* A run queue is known by its pointer to itself, which only group scheduling gives it. */
	if (!bpf_core_field_exists(queue->cfs.rq))
		return false;
	queue = (void *)(lock - bpf_core_field_offset(queue->__lock));
	return BPF_CORE_READ(queue, cfs.rq) == queue;
}

/* A zone is known by its pointer to its node, since it must lie in that node's array of zones. */
static __always_inline bool is_zone_lock(__u64 lock)
{
	struct zone *zone = (void *)(lock - bpf_core_field_offset(struct zone, lock));
	struct pglist_data *node = BPF_CORE_READ(zone, zone_pgdat);
	__u64 place = (__u64)zone - (__u64)node - bpf_core_field_offset(node->node_zones);
	__u64 zone_size = bpf_core_type_size(struct zone);

	return place < MAX_ZONES * zone_size && place % zone_size == 0;
}

static __always_inline enum known_lock recognize_lock(struct task_struct *task, __u64 lock,
						      __u32 flags)
{
	struct mm_struct *mm = BPF_CORE_READ(task, mm);
	struct sighand_struct *signals = BPF_CORE_READ(task, sighand);
	struct files_struct *files = BPF_CORE_READ(task, files);

	if (flags != WAIT_SPINS)
		return IS_FIELD(lock, mm, mmap_lock) ? KNOWN_MMAP : KNOWN_NONE;
	return IS_FIELD(lock, mm, page_table_lock) ? KNOWN_PAGE_TABLE
	       : IS_FIELD(lock, signals, siglock)  ? KNOWN_SIGNALS
	       : IS_FIELD(lock, files, file_lock)  ? KNOWN_FILES
	       : is_run_queue_lock(lock)	   ? KNOWN_RUN_QUEUE
	       : is_zone_lock(lock)		   ? KNOWN_ZONE
						   : KNOWN_NONE;
}
