/* The kernel types that bpf/ reads. See README.md. */
#pragma once

#include <linux/types.h>

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

#ifdef __TARGET_ARCH_arm64
#include "arm64.h"
#else
#include "x86.h"
#endif

struct list_head {
	struct list_head *next;
};

struct qstr {
	__u64 hash_len;
	const unsigned char *name;
};

struct super_block {
	__u32 s_dev;
	unsigned long s_magic;
};

struct timespec64 {
	__s64 tv_sec;
	long tv_nsec;
};

struct inode {
	unsigned short i_mode;
	struct super_block *i_sb;
	unsigned long i_ino;
	unsigned int i_nlink;
	long long i_size;
	__s64 i_ctime_sec;
	__u32 i_ctime_nsec;
	__u32 i_generation;
};

struct inode___6_1 {
	struct timespec64 i_ctime;
};

struct inode___6_6 {
	struct timespec64 __i_ctime;
};

struct dentry {
	struct dentry *d_parent;
	struct qstr d_name;
	struct inode *d_inode;
	struct super_block *d_sb;
};

struct vfsmount {
	struct dentry *mnt_root;
};

struct mnt_namespace {
	__u64 seq;
};

struct mount {
	struct mount *mnt_parent;
	struct dentry *mnt_mountpoint;
	struct vfsmount mnt;
	struct mnt_namespace *mnt_ns;
	__u64 mnt_id_unique;
};

struct path {
	struct vfsmount *mnt;
	struct dentry *dentry;
};

struct file {
	struct inode *f_inode;
	struct path f_path;
	void *private_data;
};

struct backing_file {
	struct path user_path;
};

struct fs_struct {
	struct path root;
};

struct maple_tree {
	void *ma_root;
};

struct seqcount {
	unsigned int sequence;
};

struct spinlock {
	char unread;
};

struct raw_spinlock {
	char unread;
};

struct rw_semaphore {
	char unread;
};

struct sighand_struct {
	struct spinlock siglock;
};

struct fdtable {
	unsigned int max_fds;
	struct file **fd;
};

struct sock {
	__u16 sk_protocol;
	__u32 sk_max_ack_backlog;
};

struct socket {
	struct sock *sk;
};

struct files_struct {
	struct fdtable *fdt;
	struct spinlock file_lock;
};

struct cfs_rq {
	struct rq *rq;
	int throttle_count;
};

struct rq {
	struct raw_spinlock __lock;
	struct cfs_rq cfs;
	__u64 nr_switches;
	int cpu;
};

struct zone {
	struct pglist_data *zone_pgdat;
	struct spinlock lock;
};

struct pglist_data {
	struct zone node_zones[1];
};

typedef struct {
	char unread;
} pgd_t;

struct page {
	struct mm_struct *pt_mm;
};

struct ptdesc {
	struct mm_struct *pt_mm;
};

struct vm_struct {
	struct page **pages;
};

struct mm_struct {
	pgd_t *pgd;
	struct rw_semaphore mmap_lock;
	struct spinlock page_table_lock;
	struct maple_tree mm_mt;
	unsigned long start_code;
	unsigned long end_code;
	unsigned long start_stack;
	struct file *exe_file;
	mm_context_t context;
	struct seqcount mm_lock_seq;
};

struct mm_struct___6_4 {
	int mm_lock_seq;
};

struct vm_area_struct {
	unsigned long vm_start;
	unsigned long vm_end;
	struct mm_struct *vm_mm;
	unsigned long vm_flags;
	unsigned long vm_pgoff;
	struct file *vm_file;
};

struct rb_node {
	struct rb_node *rb_right;
	struct rb_node *rb_left;
};

struct rb_root {
	struct rb_node *rb_node;
};

struct mm_struct___5_10 {
	struct rb_root mm_rb;
};

struct vm_area_struct___5_10 {
	unsigned long vm_start;
	unsigned long vm_end;
	struct rb_node vm_rb;
};

struct perf_event_attr {
	__u32 wakeup_events;
};

struct perf_event {
	struct perf_event_attr attr;
};

struct bpf_perf_event_data_kern {
	struct perf_event *event;
};

struct kernfs_node {
	const char *name;
	__u64 id;
};

struct cgroup_subsys_state {
	struct cgroup *cgroup;
	struct cgroup_subsys_state *parent;
};

struct cgroup_root {
	int hierarchy_id;
};

struct cgroup {
	struct cgroup_subsys_state self;
	struct kernfs_node *kn;
	struct cgroup_root *root;
};

struct cgrp_cset_link {
	struct cgroup *cgrp;
	struct list_head cgrp_link;
};

struct css_set {
	struct cgroup *dfl_cgrp;
	struct list_head cgrp_links;
};

struct upid {
	int nr;
	struct pid_namespace *ns;
};

struct pid {
	unsigned int level;
	struct upid numbers[1];
};

struct sched_entity {
	__u64 sum_exec_runtime;
	__u64 nr_migrations;
	struct cfs_rq *cfs_rq;
};

struct sched_info {
	unsigned long long run_delay;
	unsigned long long last_arrival;
	unsigned long long last_queued;
};

struct task_io_accounting {
	__u64 read_bytes;
	__u64 write_bytes;
};

struct signal_struct {
	__u64 utime;
	__u64 stime;
	__u64 gtime;
	unsigned long long sum_sched_runtime;
};

struct task_struct {
	unsigned int __state;
	void *stack;
	struct vm_struct *stack_vm_area;
	unsigned int on_cpu;
	int exit_state;
	unsigned int flags;
	int wake_cpu;
	struct sched_entity se;
	struct sched_info sched_info;
	struct mm_struct *mm;
	unsigned int in_execve : 1;
	unsigned int in_iowait : 1;
	struct task_io_accounting ioac;
	int pid;
	int tgid;
	struct task_struct *real_parent;
	struct task_struct *group_leader;
	struct pid *thread_pid;
	unsigned long nvcsw;
	unsigned long nivcsw;
	__u64 utime;
	__u64 stime;
	__u64 gtime;
	__u64 start_time;
	__u64 start_boottime;
	unsigned long min_flt;
	unsigned long maj_flt;
	char comm[16];
	struct signal_struct *signal;
	struct sighand_struct *sighand;
	struct files_struct *files;
	struct fs_struct *fs;
	__u64 self_exec_id;
	struct css_set *cgroups;
	int pagefault_disabled;
	struct thread_struct thread;
};

struct task_struct___5_10 {
	long state;
};

struct bpf_iter_meta {
	struct seq_file *seq;
};

struct bpf_iter__task {
	struct bpf_iter_meta *meta;
	struct task_struct *task;
};

#pragma clang attribute pop

#define PF_VCPU 0x00000001
#define PF_EXITING 0x00000004
#define PF_KTHREAD 0x00200000
#define VM_EXEC 0x4
#define VM_SHARED 0x8
#define VM_MAYSHARE 0x80
#define VM_HUGETLB 0x00400000
#define S_IFMT 0170000
#define S_IFREG 0100000
#define OVERLAYFS_SUPER_MAGIC 0x794c7630
#define TMPFS_MAGIC 0x01021994
