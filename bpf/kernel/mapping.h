/*
 * Finds the mapping that holds a user address, by walking the task's own tree of mappings: a maple
 * tree from Linux 6.1, and a red-black tree before. No lock is taken, so the result is checked
 * against the address and the mm.
 */
#pragma once

#include "bpf/kernel/compat.h"

#define MAPLE_NODE_MASK 0xff
#define MAPLE_LEAF 1
#define MAPLE_RANGE_PIVOTS 15
#define MAPLE_ALLOCATION_RANGE 3
#define MAPLE_ALLOCATION_RANGE_PIVOTS 9

/* A red-black tree of this height holds 16 million mappings. */
#define MAX_TREE_HEIGHT 48
/* Every kernel address has this bit. A search that has ended returns its mapping without it. */
#define KERNEL_BIT (1ULL << 63)

/* Who looks. A sample can interrupt the `identify` program, so each has its own scratch space. */
enum mapping_reader {
	FOR_SAMPLE,
	FOR_IDENTIFY,
};

/* A node is its parent, its pivots, then one more slot than pivots. */
struct maple_nodes {
	__u64 words[2][32];
};

PER_CPU(struct maple_nodes, maple_nodes)

struct mapping {
	__u64 start, end;
	__u64 file_offset;
	struct file *file;
	__u64 flags;
};

/* Takes a tagged pointer to a node, and gives the slot that covers the address. */
static __always_inline __u64 maple_child(__u32 reader, __u64 entry, __u64 address)
{
	__u64 pivots = (entry >> 3 & 0xf) == MAPLE_ALLOCATION_RANGE ? MAPLE_ALLOCATION_RANGE_PIVOTS
								    : MAPLE_RANGE_PIVOTS;
	struct maple_nodes *nodes = maple_nodes();
	__u64 slot;

	if (!nodes)
		return 0;

	__u64 *words = nodes->words[reader & 1];

	if (bpf_probe_read_kernel(words, (2 * pivots + 2) * sizeof(__u64),
				  (void *)(entry & ~MAPLE_NODE_MASK)))
		return 0;
	for (slot = 0; slot < pivots; slot++) {
		__u64 last = words[1 + slot];

		if (address <= last || (slot && !last))
			break;
	}

	__u64 child = words[(1 + pivots + slot) & 31];

	return (entry >> 3 & 0xf) == MAPLE_LEAF ? child & ~KERNEL_BIT : child;
}

static __always_inline __u64 red_black_child(__u64 node, __u64 address)
{
	struct vm_area_struct___5_10 *vma =
		(void *)(node - bpf_core_field_offset(struct vm_area_struct___5_10, vm_rb));

	if (address < BPF_CORE_READ(vma, vm_start))
		return (__u64)BPF_CORE_READ(vma, vm_rb.rb_left);
	if (address >= BPF_CORE_READ(vma, vm_end))
		return (__u64)BPF_CORE_READ(vma, vm_rb.rb_right);
	return (__u64)vma & ~KERNEL_BIT;
}

/* One step of a search: from the mm to the root, or from a node to the child for the address. */
__noinline __u64 descend_mappings(__u32 reader, int is_first, __u64 from, __u64 address)
{
	struct mm_struct *mm = (void *)from;
	struct mm_struct___5_10 *mm_5_10 = (void *)from;

	if (bpf_core_field_exists(mm->mm_mt))
		return is_first ? (__u64)BPF_CORE_READ(mm, mm_mt.ma_root)
				: maple_child(reader, from, address);
	return is_first ? (__u64)BPF_CORE_READ(mm_5_10, mm_rb.rb_node)
			: red_black_child(from, address);
}

static __always_inline bool find_mapping(enum mapping_reader reader, struct mm_struct *mm,
					 __u64 address, struct mapping *mapping)
{
	__u64 at = (__u64)mm;

	for (int level = 0; level <= MAX_TREE_HEIGHT && (at & KERNEL_BIT); level++)
		at = descend_mappings(reader, !level, at, address);
	if (!at || (at & KERNEL_BIT))
		return false;

	struct vm_area_struct *vma = (void *)(at | KERNEL_BIT);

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
