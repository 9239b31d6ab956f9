#include "record/cpu_events.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <sys/ioctl.h>

#include "base/clock.h"
#include "base/io.h"
#include "base/log.h"
#include "record/host.h"

struct counter_reading {
	uint64_t count;
	struct counter_time time;
};

struct cpu {
	bool is_open;
	int timer;
	uint64_t timer_count;
	int counters[MAX_COUNTERS];
	struct counter_time times[MAX_COUNTERS];
};

struct cpu_events {
	const struct sampler *sampler;
	const counter_vec *counters;
	unsigned wanted_frequency, frequency;
	VEC(struct cpu) cpus;
};

uint64_t cpu_events_period(const struct cpu_events *events)
{
	return SECOND / events->frequency;
}

static unsigned allowed_frequency(const struct cpu_events *events)
{
	return MAX(MIN(read_number(MAX_SAMPLE_RATE_PATH, LONG_MAX), events->wanted_frequency), 1);
}

static void close_cpu(const struct cpu_events *events, struct cpu *cpu)
{
	if (!cpu->is_open)
		return;
	close(cpu->timer);
	for (size_t i = 0; i < events->counters->len; i++)
		close_at(&cpu->counters[i]);
	*cpu = (struct cpu){};
}

static int open_cpu(const struct cpu_events *events, unsigned number, struct cpu *cpu)
{
	struct perf_event_attr timer = { .type = PERF_TYPE_SOFTWARE,
					 .config = PERF_COUNT_SW_CPU_CLOCK,
					 .sample_period = cpu_events_period(events),
					 .disabled = true };

	cpu->timer = perf_open(&timer, number);
	if (cpu->timer < 0)
		return cpu->timer;
	cpu->is_open = true;
	/* A counter that does not open reads as 0 on this CPU, and shows as time not counted. */
	for (__u32 i = 0; i < events->counters->len; i++) {
		__u32 slot = number * MAX_COUNTERS + i;

		cpu->counters[i] = counter_open(events->counters->at[i], number);
		bpf_map_update_elem(events->sampler->counters, &slot, &cpu->counters[i], BPF_ANY);
	}
	if (!ioctl(cpu->timer, PERF_EVENT_IOC_SET_BPF, bpf_program__fd(events->sampler->program)) &&
	    !ioctl(cpu->timer, PERF_EVENT_IOC_ENABLE, 0))
		return 0;

	int error = -errno;

	close_cpu(events, cpu);
	return error;
}

static int open_online_cpus(struct cpu_events *events)
{
	autovec u32_vec online = host_online_cpus();
	int first_error = online.len ? 0 : -ENOENT;

	for (unsigned number = 0; number < online.len; number++) {
		struct cpu *cpu = vec_grow_to(&events->cpus, number);
		int error = online.at[number] && !cpu->is_open ? open_cpu(events, number, cpu) : 0;

		/* ENODEV: it went offline just now. */
		if (!first_error && error != -ENODEV)
			first_error = error;
	}
	return first_error;
}

int cpu_events_start(const struct sampler *sampler, const counter_vec *counters, unsigned frequency,
		     struct cpu_events **started)
{
	struct cpu_events *events = must_calloc(1, sizeof(*events));

	*events = (struct cpu_events){ sampler, counters, frequency };
	events->frequency = allowed_frequency(events);

	int error = open_online_cpus(events);

	if (error) {
		cpu_events_stop(events);
		return fail(-error, "cannot open the CPUs' timers: %s. %s", strerror(-error),
			    error == -EMFILE ? "Raise the limit on open files (ulimit -n)."
					     : "Run it with sudo, or grant CAP_PERFMON and run: "
					       "sysctl kernel.perf_event_paranoid=2");
	}
	*started = events;
	return 0;
}

void cpu_events_stop(struct cpu_events *events)
{
	if (!events)
		return;
	vec_each(cpu, &events->cpus)
		close_cpu(events, cpu);
	vec_free(&events->cpus);
	free(events);
}

static void read_cpu(const struct cpu_events *events, struct cpu *cpu, struct counter_time *times)
{
	uint64_t count = 0;

	/* A CPU's events die when it goes offline, and stay dead when it comes back. */
	if (read(cpu->timer, &count, sizeof(count)) < 0 || count == cpu->timer_count) {
		close_cpu(events, cpu);
		return;
	}
	for (size_t i = 0; i < events->counters->len; i++) {
		struct counter_reading reading;

		if (read(cpu->counters[i], &reading, sizeof(reading)) != sizeof(reading)) {
			times[i].enabled_ns += count - cpu->timer_count;
			continue;
		}
		times[i].enabled_ns += reading.time.enabled_ns - cpu->times[i].enabled_ns;
		times[i].running_ns += reading.time.running_ns - cpu->times[i].running_ns;
		cpu->times[i] = reading.time;
	}
	cpu->timer_count = count;
}

void cpu_events_refresh(struct cpu_events *events, struct counter_time times[MAX_COUNTERS])
{
	unsigned frequency = allowed_frequency(events);
	bool rate_changed = frequency != events->frequency;

	if (rate_changed)
		log_warning("kernel.perf_event_max_sample_rate has changed; sampling at %u Hz",
			    frequency);
	events->frequency = frequency;
	vec_each(cpu, &events->cpus) {
		if (cpu->is_open)
			read_cpu(events, cpu, times);
		if (rate_changed)
			close_cpu(events, cpu);
	}
	open_online_cpus(events);
}
