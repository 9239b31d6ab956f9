#include "record/kernel/unwinders.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>

#include "base/mem.h"
#include "bpf/abi/runtimes.h"

#define NAME_OF(NAME, name, ...) [RUNTIME_##NAME] = #name,

static const char *const runtime_names[] = { [RUNTIME_NATIVE] = "native",
					     FOR_EACH_RUNTIME(NAME_OF) };

static struct bpf_program *find_program(const struct bpf_object *object, __u32 runtime,
					const char *trigger)
{
	autofree char *name = must_asprintf("%s_on_%s", runtime_names[runtime], trigger);

	return bpf_object__find_program_by_name(object, name);
}

void unwinders_choose(struct bpf_object *object, bool for_perf_events, bool for_tracepoints)
{
	for (__u32 runtime = 0; runtime < RUNTIME_COUNT; runtime++) {
		bpf_program__set_autoload(find_program(object, runtime, "event"), for_perf_events);
		bpf_program__set_autoload(find_program(object, runtime, "tracepoint"),
					  for_tracepoints);
	}
}

static int fill_table(const struct bpf_object *object, const char *trigger)
{
	autofree char *name = must_asprintf("%s_unwinders", trigger);
	int table = bpf_object__find_map_fd_by_name(object, name), error = 0;

	for (__u32 runtime = 0; runtime < RUNTIME_COUNT && !error; runtime++) {
		int program = bpf_program__fd(find_program(object, runtime, trigger));

		if (program >= 0)
			error = bpf_map_update_elem(table, &runtime, &program, BPF_ANY);
	}
	return error;
}

int unwinders_connect(const struct bpf_object *object)
{
	return fill_table(object, "event") ?: fill_table(object, "tracepoint");
}
