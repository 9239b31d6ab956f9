/* The baseline: the kernel's own stack walks, counted by pair, as bcc's `profile` does. */
#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

#define MAX_STACK_DEPTH 127

char LICENSE[] SEC("license") = "Dual MIT/GPL";

struct key {
	__u32 pid;
	int user_stack, kernel_stack;
	char comm[16];
};

/* Only this cgroup is sampled. */
const volatile __u64 cgroup;

struct {
	__uint(type, BPF_MAP_TYPE_STACK_TRACE);
	__uint(max_entries, 16384);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, MAX_STACK_DEPTH * sizeof(__u64));
} stacks SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 40960);
	__type(key, struct key);
	__type(value, __u64);
} counts SEC(".maps");

SEC("perf_event")
int stackid(void *context)
{
	struct key key = { .pid = bpf_get_current_pid_tgid() >> 32 };
	__u64 one = 1;

	if (bpf_get_current_cgroup_id() != cgroup)
		return 0;
	key.user_stack = (int)bpf_get_stackid(context, &stacks, BPF_F_USER_STACK);
	key.kernel_stack = (int)bpf_get_stackid(context, &stacks, 0);
	bpf_get_current_comm(key.comm, sizeof(key.comm));

	__u64 *count = bpf_map_lookup_elem(&counts, &key);

	if (count)
		__sync_fetch_and_add(count, 1);
	else
		bpf_map_update_elem(&counts, &key, &one, BPF_NOEXIST);
	return 0;
}
