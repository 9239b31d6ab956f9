#include "record/perf/cpu_events.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <sys/ioctl.h>

#include "base/clock.h"
#include "base/io.h"
#include "base/log.h"
#include "record/host/host.h"
#include "record/perf/counters.h"

struct cpu {
	bool is_open;
	int events[MAX_EVENTS], counters[MAX_COUNTERS];
	uint32_t switch_counters; /* a bit for each counter that the run queue's count stands for */
	uint32_t last_switches;
	int64_t switches_read_at;
	struct cpu_readings last;
};

struct cpu_events {
	const struct sampler *sampler;
	const struct sampling_plan *plan;
	uint64_t allowed_rate; /* the plan's rate, or the kernel's limit if that is lower */
	uint64_t max_rate;     /* that, or the budget's rate if that is lower still */
	u32_vec pmu_types;
	VEC(struct cpu) cpus;
	VEC(int) tracepoint_links;
	const char *failed_event;
};

uint64_t cpu_events_period(const struct cpu_events *events, size_t number)
{
	const struct sampled_event *sampled = &events->plan->events.at[number];
	uint64_t shortest = SECOND / events->max_rate;

	if (sampled->event.class != CLASS_CLOCK || sampled->period >= shortest)
		return sampled->period;
	/* A round period would be in step with timers, and see their work always or never. */
	return shortest + shortest / 99;
}

static uint64_t allowed_rate(const struct sampling_plan *plan)
{
	uint64_t limit = read_number(MAX_SAMPLE_RATE_PATH, LONG_MAX);

	return MAX(MIN(limit, sampling_plan_rate(plan)), 1);
}

static void close_cpu(struct cpu *cpu)
{
	if (!cpu->is_open)
		return;
	for (size_t i = 0; i < MAX_EVENTS; i++)
		close_at(&cpu->events[i]);
	for (size_t i = 0; i < MAX_COUNTERS; i++)
		close_at(&cpu->counters[i]);
	*cpu = (struct cpu){};
}

static int open_event(const struct cpu_events *events, size_t number, struct perf_target target,
		      struct cpu *cpu)
{
	const struct event *event = &events->plan->events.at[number].event;
	struct perf_event_attr attributes = perf_attributes(event);

	attributes.disabled = true;
	/* The program reads the number there, since attach cookies came only in Linux 5.15. */
	attributes.wakeup_events = number;
	attributes.precise_ip = event->precision;
	/* Without this the kernel refuses a program that reads the stack of a precise event. */
	attributes.sample_type = event->precision ? PERF_SAMPLE_CALLCHAIN : 0;
	attributes.sample_period =
		event->class == CLASS_SOFTWARE ? 1 : cpu_events_period(events, number);
	if (!attributes.sample_period) {
		attributes.freq = true;
		attributes.sample_freq = MIN(events->plan->frequency, events->max_rate);
	}
	cpu->events[number] = perf_open(attributes, target);
	if (cpu->events[number] < 0)
		return cpu->events[number];
	return ioctl(cpu->events[number], PERF_EVENT_IOC_SET_BPF, events->sampler->sample) ||
			       ioctl(cpu->events[number], PERF_EVENT_IOC_ENABLE, 0)
		       ? -errno
		       : 0;
}

/* Returns what the `count_switches` program does. */
static uint32_t count_switches(const struct sampler *sampler, unsigned cpu)
{
	struct bpf_test_run_opts options = { .sz = sizeof(options),
					     .flags = BPF_F_TEST_RUN_ON_CPU,
					     .cpu = cpu };

	return bpf_prog_test_run_opts(sampler->count_switches, &options) ? 0 : options.retval;
}

static struct perf_reading read_switches(const struct sampler *sampler, unsigned number,
					 struct cpu *cpu)
{
	uint32_t before = cpu->last_switches, count = count_switches(sampler, number);
	int64_t now = monotonic_now(), passed = now - cpu->switches_read_at;

	if (!count)
		return (struct perf_reading){};
	cpu->last_switches = count;
	cpu->switches_read_at = now;
	return (struct perf_reading){ (count - before) & ~SWITCHES_ARE_KNOWN, passed, passed };
}

static void open_counters(const struct cpu_events *events, unsigned number,
			  struct perf_target target, struct cpu *cpu)
{
	const event_vec *counters = &events->plan->counters;

	for (size_t i = 0; i < counters->len; i++)
		if (counter_source(&counters->at[i]) == KEPT_SWITCHES &&
		    read_switches(events->sampler, number, cpu).running_ns)
			cpu->switch_counters |= 1U << i;
	/* A counter that does not open reads as 0 on this CPU, and shows as time not counted. */
	counters_open(counters, &(struct perf_event_attr){}, target, cpu->switch_counters,
		      cpu->counters);
	for (__u32 i = 0, slot = number * MAX_COUNTERS; i < counters->len; i++, slot++)
		bpf_map_update_elem(events->sampler->counters, &slot, &cpu->counters[i], BPF_ANY);
}

static int open_cpu(struct cpu_events *events, unsigned number, struct cpu *cpu)
{
	const struct sampling_plan *plan = events->plan;
	struct perf_target target = ALL_TASKS_ON(number);

	target.pmu = number < events->pmu_types.len ? events->pmu_types.at[number] : 0;
	cpu->is_open = true;
	memset(cpu->events, -1, sizeof(cpu->events));
	memset(cpu->counters, -1, sizeof(cpu->counters));
	open_counters(events, number, target, cpu);
	for (size_t i = 0; i < plan->events.len; i++) {
		const struct event *event = &plan->events.at[i].event;
		int error =
			event->class == CLASS_TRACEPOINT ? 0 : open_event(events, i, target, cpu);

		if (error) {
			events->failed_event = event->name;
			close_cpu(cpu);
			return error;
		}
	}
	return 0;
}

static int open_online_cpus(struct cpu_events *events)
{
	autovec u32_vec online = host_online_cpus();
	int first_error = online.len ? 0 : -ENOENT;
	bool knows_pmus = false;

	for (unsigned number = 0; number < online.len; number++) {
		struct cpu *cpu = vec_grow_to(&events->cpus, number);

		if (!online.at[number] || cpu->is_open)
			continue;
		if (!knows_pmus) {
			vec_free(&events->pmu_types);
			events->pmu_types = pmu_core_types("");
			knows_pmus = true;
		}

		int error = open_cpu(events, number, cpu);

		/* ENODEV means that the CPU has just gone offline. */
		if (!first_error && error != -ENODEV)
			first_error = error;
	}
	return first_error;
}

static int attach_tracepoint(struct cpu_events *events, const char *name, int program)
{
	int link = bpf_raw_tracepoint_open(name, program);

	if (link == -ENOENT)
		return fail(ENOENT,
			    "this kernel has no tracepoint %s. `flamelog doctor --events` lists "
			    "its own",
			    name);
	if (link < 0)
		return fail(-link, "cannot attach to the tracepoint %s: %s. %s", name,
			    strerror(-link), sampler_advice(link));
	vec_push(&events->tracepoint_links, link);
	return 0;
}

static int attach_tracepoints(struct cpu_events *events)
{
	const int *program = events->sampler->tracepoints;

	vec_each(sampled, &events->plan->events)
		if (sampled->event.class == CLASS_TRACEPOINT &&
		    attach_tracepoint(events, sampled->event.tracepoint, *program++))
			return -1;
	if (events->sampler->switch_stint < 0)
		return 0;

	int link = bpf_raw_tracepoint_open(NULL, events->sampler->switch_stint);

	if (link < 0)
		return fail(-link, "cannot follow context switches: %s. %s", strerror(-link),
			    sampler_advice(link));
	vec_push(&events->tracepoint_links, link);
	return 0;
}

static const char *advice_for(int error)
{
	if (error == -EMFILE)
		return "Raise the limit on open files (ulimit -n).";
	if (error == -EACCES || error == -EPERM)
		return "Run it with sudo, or grant CAP_PERFMON and run: sysctl "
		       "kernel.perf_event_paranoid=2";
	return "`flamelog doctor --events` lists what opens here.";
}

int cpu_events_start(const struct sampler *sampler, const struct sampling_plan *plan,
		     struct cpu_events **started)
{
	struct cpu_events *events = must_calloc(1, sizeof(*events));

	*events =
		(struct cpu_events){ sampler, plan, allowed_rate(plan), .failed_event = "events" };
	events->max_rate = events->allowed_rate;

	int error = open_online_cpus(events);

	if (error)
		log_error("cannot open %s on every CPU: %s. %s", events->failed_event,
			  strerror(-error), advice_for(error));
	error = error ?: attach_tracepoints(events);
	if (error)
		cpu_events_stop(events);
	else
		*started = events;
	return error;
}

void cpu_events_stop(struct cpu_events *events)
{
	if (!events)
		return;
	vec_each(link, &events->tracepoint_links)
		close(*link);
	vec_each(cpu, &events->cpus)
		close_cpu(cpu);
	vec_free(&events->tracepoint_links);
	vec_free(&events->pmu_types);
	vec_free(&events->cpus);
	free(events);
}

static struct perf_reading read_since(int fd, struct perf_reading *last)
{
	struct perf_reading before = *last, now = perf_read(fd);

	if (!now.enabled_ns)
		return now;
	*last = now;
	return (struct perf_reading){ now.count - before.count, now.enabled_ns - before.enabled_ns,
				      now.running_ns - before.running_ns };
}

/* Returns false if the events have stopped, as they do for good when their CPU goes offline. */
static bool read_cpu(const struct cpu_events *events, struct cpu *cpu, struct cpu_readings *since)
{
	const struct sampling_plan *plan = events->plan;
	struct perf_reading switches =
		cpu->switch_counters ? read_switches(events->sampler, cpu - events->cpus.at, cpu)
				     : (struct perf_reading){};
	uint64_t enabled_ns = 0;

	for (size_t i = 0; i < plan->events.len; i++) {
		since->events[i] = read_since(cpu->events[i], &cpu->last.events[i]);
		enabled_ns = MAX(enabled_ns, since->events[i].enabled_ns);
	}
	for (size_t i = 0; i < plan->counters.len; i++) {
		since->counters[i] = cpu->switch_counters >> i & 1
					     ? switches
					     : read_since(cpu->counters[i], &cpu->last.counters[i]);
		since->counters[i].enabled_ns = since->counters[i].enabled_ns ?: enabled_ns;
	}
	return enabled_ns;
}

cpu_readings_vec cpu_events_refresh(struct cpu_events *events, uint64_t budget_rate)
{
	uint64_t allowed = allowed_rate(events->plan), max_rate = MIN(allowed, budget_rate);
	bool rate_changed = max_rate != events->max_rate;
	cpu_readings_vec readings = {};

	if (allowed != events->allowed_rate)
		log_warning("kernel.perf_event_max_sample_rate has changed; sampling at %lu Hz",
			    max_rate);
	events->allowed_rate = allowed;
	events->max_rate = max_rate;
	vec_each(cpu, &events->cpus) {
		struct cpu_readings *since = vec_grow_to(&readings, readings.len);

		if (cpu->is_open && (!read_cpu(events, cpu, since) || rate_changed))
			close_cpu(cpu);
	}
	open_online_cpus(events);
	return readings;
}
