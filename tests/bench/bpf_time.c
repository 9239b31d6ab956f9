/*
 * bpf_time BASELINE.o FLAMELOG ARGUMENTS...: runs a recording, with the baseline
 * program on timers of its own beside it, and prints the nanoseconds that each
 * program took for one run. So both see the same workload at the same time.
 */
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <sys/ioctl.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/io.h"
#include "base/log.h"
#include "record/perf/pmu.h"

/* Not the recorder's 99, so that neither always runs on the caches that the other warmed. */
#define BASELINE_FREQUENCY 97
#define POLL_MICROSECONDS 250000

/* The kernel shows a program's totals in the fdinfo of its descriptor. */
static double mean_run_time(pid_t pid, double last)
{
	CLEANUP(name_vec_free) name_vec fds = {};
	autofree char *folder = must_asprintf("/proc/%d/fdinfo", pid);
	autofree char *type = must_asprintf("prog_type:\t%d\n", BPF_PROG_TYPE_PERF_EVENT);

	list_directory(AT_FDCWD, folder, &fds);
	vec_each(fd, &fds) {
		autofree char *text = read_text("%s/%s", folder, *fd);

		if (text && strstr(text, type))
			return strtod(strstr(text, "run_time_ns:") + strlen("run_time_ns:"), NULL) /
			       strtod(strstr(text, "run_cnt:") + strlen("run_cnt:"), NULL);
	}
	return last;
}

static int start_baseline(const char *path)
{
	struct bpf_object *object = bpf_object__open(path);
	struct bpf_map *settings = object ? bpf_object__find_map_by_name(object, ".rodata") : NULL;
	int self = getpid();

	if (!settings || bpf_map__set_initial_value(settings, &self, sizeof(self)) ||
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
	if (bpf_enable_stats(BPF_STATS_RUN_TIME) < 0 || start_baseline(argv[1]))
		return -fail(1, "cannot start the baseline: %m");

	pid_t recorder = fork();
	double ours = 0, baseline = 0;
	int status;

	if (!recorder)
		return execv(argv[2], argv + 2);
	while (!waitpid(recorder, &status, WNOHANG)) {
		ours = mean_run_time(recorder, ours);
		baseline = mean_run_time(getpid(), baseline);
		usleep(POLL_MICROSECONDS);
	}
	printf("%.0f %.0f\n", ours, baseline);
	return status != 0;
}
