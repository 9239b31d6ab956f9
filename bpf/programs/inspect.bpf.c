/*
 * Programs that the recorder runs once, in its own thread, to learn about the kernel before it
 * loads the sampler. They are never attached, and they read no user memory.
 */
#include <linux/bpf.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "bpf/abi/inspect.h"
#include "vmlinux/kernel.h"

char LICENSE[] SEC("license") = "Dual MIT/GPL";

__u8 code[MAX_INSPECTED_CODE];

/*
 * Returns 1 if the types by which this program was relocated lead to what the caller knows of
 * itself: its IDs, its name, and that the first argument is an address in its code.
 */
SEC("raw_tp")
int check_types(struct bpf_raw_tracepoint_args *context)
{
	struct task_struct *task = (void *)bpf_get_current_task();
	__u64 ids = bpf_get_current_pid_tgid(), address = context->args[0];
	__u64 name[2] = {}, read_name[2] = {};

	bpf_get_current_comm(name, sizeof(name));
	bpf_core_read_str(read_name, sizeof(read_name), &task->comm);
	return BPF_CORE_READ(task, pid) == (int)ids &&
	       BPF_CORE_READ(task, tgid) == (int)(ids >> 32) && name[0] == read_name[0] &&
	       name[1] == read_name[1] && BPF_CORE_READ(task, mm, start_code) <= address &&
	       address < BPF_CORE_READ(task, mm, end_code);
}

/*
 * Copies the kernel's code at the first argument into `code`. Returns the offset of a task's
 * pagefault_disabled, or 0 if the code cannot be read.
 */
SEC("raw_tp")
int read_code(struct bpf_raw_tracepoint_args *context)
{
	return bpf_probe_read_kernel(code, sizeof(code), (void *)context->args[0])
		       ? 0
		       : (int)bpf_core_field_offset(struct task_struct, pagefault_disabled);
}
