/*
 * Finds the mapping that holds a user address, by walking the task's own maple
 * tree. No lock is taken, so the result is checked against the address and the mm.
 */
#pragma once

#include "bpf/kernel/compat.h"

#define MAPLE_MAX_HEIGHT 8
#define MAPLE_NODE_MASK 0xff
#define MAPLE_LEAF 1
#define MAPLE_RANGE_PIVOTS 15
#define MAPLE_ALLOCATION_RANGE 3
#define MAPLE_ALLOCATION_RANGE_PIVOTS 9

/* A node is its parent, its pivots, then one more slot than pivots. */
struct maple_node_words {
	__u64 words[32];
};

struct mapping {
	__u64 start, end;
	__u64 file_offset;
	struct file *file;
	__u64 flags;
};

/* Takes a tagged pointer to a node, and gives the slot that covers the address. */
__noinline __u64 maple_child(struct maple_node_words *node, __u64 entry, __u64 address)
{
	__u64 pivots = (entry >> 3 & 0xf) == MAPLE_ALLOCATION_RANGE ? MAPLE_ALLOCATION_RANGE_PIVOTS
								    : MAPLE_RANGE_PIVOTS;
	__u64 slot;

	if (!node || bpf_probe_read_kernel(node, (2 * pivots + 2) * sizeof(__u64),
					   (void *)(entry & ~MAPLE_NODE_MASK)))
		return 0;
	for (slot = 0; slot < pivots; slot++) {
		__u64 last = node->words[1 + slot];

		if (address <= last || (slot && !last))
			break;
	}
	return node->words[(1 + pivots + slot) & 31];
}

static __always_inline bool find_mapping(struct maple_node_words *node, struct mm_struct *mm,
					 __u64 address, struct mapping *mapping)
{
	__u64 entry = (__u64)BPF_CORE_READ(mm, mm_mt.ma_root);

	for (int level = 0; level < MAPLE_MAX_HEIGHT && entry; level++) {
		bool is_leaf = (entry >> 3 & 0xf) == MAPLE_LEAF;

		entry = maple_child(node, entry, address);
		if (is_leaf)
			break;
	}

	struct vm_area_struct *vma = (void *)entry;

	mapping->start = BPF_CORE_READ(vma, vm_start);
	mapping->end = BPF_CORE_READ(vma, vm_end);
	mapping->file_offset = BPF_CORE_READ(vma, vm_pgoff) << config.page_shift;
	mapping->file = BPF_CORE_READ(vma, vm_file);
	mapping->flags = BPF_CORE_READ(vma, vm_flags);
	return address >= mapping->start && address < mapping->end &&
	       BPF_CORE_READ(vma, vm_mm) == mm;
}

/* Changes whenever the file's content may have. stat() cannot compute it on overlayfs or btrfs. */
static __always_inline __u64 file_key(struct file *file)
{
	struct inode *inode = BPF_CORE_READ(file, f_inode);
	__u64 key = hash_add(EVENT_FILE, BPF_CORE_READ(inode, i_sb, s_dev));

	key = hash_add(key, BPF_CORE_READ(inode, i_ino));
	key = hash_add(key, BPF_CORE_READ(inode, i_generation));
	key = hash_add(key, BPF_CORE_READ(inode, i_size));
	return hash_add(key, inode_ctime_ns(inode));
}
