/* Accessors for the kernel fields that moved between releases. */
#pragma once

#include "bpf/kernel/maps.h"

static __always_inline __u64 inode_ctime_ns(struct inode *inode)
{
	struct inode___6_1 *inode_6_1 = (void *)inode;
	struct inode___6_6 *inode_6_6 = (void *)inode;
	__u64 seconds;
	__u32 nanoseconds;

	if (bpf_core_field_exists(inode->i_ctime_sec)) {
		seconds = BPF_CORE_READ(inode, i_ctime_sec);
		nanoseconds = BPF_CORE_READ(inode, i_ctime_nsec);
	} else if (bpf_core_field_exists(inode_6_6->__i_ctime)) {
		seconds = BPF_CORE_READ(inode_6_6, __i_ctime.tv_sec);
		nanoseconds = BPF_CORE_READ(inode_6_6, __i_ctime.tv_nsec);
	} else {
		seconds = BPF_CORE_READ(inode_6_1, i_ctime.tv_sec);
		nanoseconds = BPF_CORE_READ(inode_6_1, i_ctime.tv_nsec);
	}
	/* With multigrain timestamps (6.13), stat() sets the top bit. */
	return seconds * 1000000000 + (nanoseconds & 0x7fffffff);
}

/*
 * Reads a number that changes whenever the mappings are locked for writing. False before Linux 6.4,
 * which has none.
 */
static __always_inline bool mapping_changes(struct mm_struct *mm, __u64 *changes)
{
	struct mm_struct___6_4 *mm_6_4 = (void *)mm;

	if (bpf_core_field_exists(mm->mm_lock_seq.sequence))
		*changes = TASK_FIELD(mm, mm_lock_seq.sequence);
	else if (bpf_core_field_exists(mm_6_4->mm_lock_seq))
		*changes = (__u32)TASK_FIELD(mm_6_4, mm_lock_seq);
	else
		return false;
	return true;
}

static __always_inline struct mount *mount_of(struct vfsmount *vfsmount)
{
	return (void *)vfsmount - bpf_core_field_offset(struct mount, mnt);
}

struct place {
	struct mount *mount;
	struct dentry *dentry;
};

/*
 * The path by which a process knows a mapped file. Since 6.7 a file on overlayfs
 * carries the path of its layer, on a private mount, and the visible one beside it.
 */
static __always_inline struct place visible_place(struct file *file)
{
	struct place place = { mount_of(BPF_CORE_READ(file, f_path.mnt)),
			       BPF_CORE_READ(file, f_path.dentry) };
	struct backing_file *backing = (void *)file;
	struct mount *mount = place.mount;

	if (bpf_core_field_exists(backing->user_path) &&
	    BPF_CORE_READ(mount, mnt_parent) == mount &&
	    BPF_CORE_READ(backing, user_path.dentry, d_sb, s_magic) == OVERLAYFS_SUPER_MAGIC) {
		place.mount = mount_of(BPF_CORE_READ(backing, user_path.mnt));
		place.dentry = BPF_CORE_READ(backing, user_path.dentry);
	}
	return place;
}
