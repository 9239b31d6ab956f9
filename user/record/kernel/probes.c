#include "record/kernel/probes.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <sys/resource.h>

#include "base/io.h"
#include "record/kernel/sampler.h"

/* A raw tracepoint has at most this many arguments. */
#define MAX_TRACEPOINT_ARGUMENTS 12

/* Loads a program that runs one instruction and returns 0. Returns it or a negative errno. */
static int load_with(struct bpf_insn instruction)
{
	const struct bpf_insn program[] = {
		{ .code = BPF_ALU64 | BPF_MOV | BPF_K, .dst_reg = BPF_REG_0 },
		{ .code = BPF_STX | BPF_MEM | BPF_DW, .dst_reg = BPF_REG_10, .off = -8 },
		instruction,
		{ .code = BPF_ALU64 | BPF_MOV | BPF_K, .dst_reg = BPF_REG_0 },
		{ .code = BPF_JMP | BPF_EXIT },
	};

	return bpf_prog_load(BPF_PROG_TYPE_RAW_TRACEPOINT, "probe", "Dual MIT/GPL", program,
			     ARRAY_SIZE(program), NULL);
}

static int load_empty(void)
{
	return load_with((struct bpf_insn){ .code = BPF_ALU64 | BPF_MOV | BPF_K });
}

int kernel_try_bpf(void)
{
	autoclose int program = load_empty();

	return MIN(program, 0);
}

static bool can_make_map(void)
{
	autoclose int map = bpf_map_create(BPF_MAP_TYPE_ARRAY, "probe", sizeof(__u32), 1, 1, NULL);

	return map >= 0;
}

uint64_t kernel_bpf_memory_limit(void)
{
	struct rlimit limit;

	/* At its first call libbpf lifts the limit, if the kernel needs that and allows it. */
	if (!can_make_map() || getrlimit(RLIMIT_MEMLOCK, &limit) || limit.rlim_cur == RLIM_INFINITY)
		return UINT64_MAX;
	setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ 0, limit.rlim_max });

	bool is_charged = !can_make_map();

	limit.rlim_cur = is_charged ? limit.rlim_max : limit.rlim_cur;
	setrlimit(RLIMIT_MEMLOCK, &limit);
	return is_charged ? limit.rlim_cur : UINT64_MAX;
}

static bool has_helper(enum bpf_func_id helper)
{
	return libbpf_probe_bpf_helper(BPF_PROG_TYPE_PERF_EVENT, helper, NULL) > 0;
}

static bool has_kernel_reads(void)
{
	return has_helper(BPF_FUNC_probe_read_kernel);
}

static bool has_ring_buffers(void)
{
	return libbpf_probe_bpf_map_type(BPF_MAP_TYPE_RINGBUF, NULL) > 0;
}

static bool has_sized_inner_maps(void)
{
	autoclose int arena = sampler_create_arena(1);

	return arena >= 0;
}

static bool has_test_runs(void)
{
	autoclose int program = load_empty();
	struct bpf_test_run_opts options = { .sz = sizeof(options) };

	return !bpf_prog_test_run_opts(program, &options);
}

static bool has_typed_task(void)
{
	return has_helper(BPF_FUNC_get_current_task_btf);
}

static bool has_compare_and_swap(void)
{
	autoclose int program = load_with((struct bpf_insn){ .code = BPF_STX | BPF_ATOMIC | BPF_DW,
							     .dst_reg = BPF_REG_10,
							     .off = -8,
							     .imm = BPF_CMPXCHG });

	return program >= 0;
}

static bool has_task_registers(void)
{
	return has_helper(BPF_FUNC_task_pt_regs);
}

static bool has_loop(void)
{
	return has_helper(BPF_FUNC_loop);
}

const struct kernel_feature kernel_features[] = {
	{ "bpf_probe_read_kernel()", "5.5", FEATURE_REQUIRED, has_kernel_reads },
	{ "ring buffers", "5.8", FEATURE_REQUIRED, has_ring_buffers },
	{ "inner maps of any size", "5.10", FEATURE_REQUIRED, has_sized_inner_maps },
	{ "test runs of raw tracepoints", "5.10", FEATURE_REQUIRED, has_test_runs },
	{ "bpf_get_current_task_btf()", "5.11", FEATURE_FOR_SPEED, has_typed_task },
	{ "compare-and-swap", "5.12", FEATURE_FOR_SPEED, has_compare_and_swap },
	{ "bpf_task_pt_regs()", "5.15", FEATURE_FOR_SPEED, has_task_registers },
	{ "bpf_loop()", "5.17", FEATURE_FOR_SPEED, has_loop },
	{},
};

/*
 * The program reads more arguments than the tracepoint has, so it is never attached. The kernel
 * answers EINVAL to that, and ENOENT if there is no such tracepoint.
 */
bool kernel_has_lock_tracepoints(void)
{
	autoclose int program =
		load_with((struct bpf_insn){ .code = BPF_LDX | BPF_MEM | BPF_DW,
					     .src_reg = BPF_REG_1,
					     .off = 8 * (MAX_TRACEPOINT_ARGUMENTS - 1) });
	autoclose int link = bpf_raw_tracepoint_open("contention_begin", program);

	return link != -ENOENT;
}
