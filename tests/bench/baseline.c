/*
 * baseline STACKID.o CGROUP_ID: runs that program on each CPU's timer, and has the kernel
 * time all BPF programs, until it is ended.
 */
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <sys/ioctl.h>

#include "base/clock.h"
#include "base/log.h"
#include "record/perf/pmu.h"

/* Not the recorder's 99, so that neither always runs on the caches that the other warmed. */
#define BASELINE_FREQUENCY 97

static int start_baseline(const char *path, uint64_t cgroup)
{
	struct bpf_object *object = bpf_object__open(path);
	struct bpf_map *settings = object ? bpf_object__find_map_by_name(object, ".rodata") : NULL;

	if (!settings || bpf_map__set_initial_value(settings, &cgroup, sizeof(cgroup)) ||
	    bpf_object__load(object))
		return -1;
	for (int cpu = 0; cpu < libbpf_num_possible_cpus(); cpu++) {
		struct perf_event_attr timer = { .type = PERF_TYPE_SOFTWARE,
						 .size = sizeof(timer),
						 .sample_period = SECOND / BASELINE_FREQUENCY };
		int fd = perf_open(timer, ALL_TASKS_ON(cpu));

		if (fd >= 0 && ioctl(fd, PERF_EVENT_IOC_SET_BPF,
				     bpf_program__fd(bpf_object__next_program(object, NULL))))
			return -1;
	}
	return 0;
}

int main(int argc, char **argv)
{
	/* Statistics stay on only while this descriptor is open. */
	if (bpf_enable_stats(BPF_STATS_RUN_TIME) < 0 ||
	    start_baseline(argv[1], strtoull(argv[2], NULL, 10)))
		return -fail(1, "cannot start the baseline: %m");
	pause();
}
