/*
 * What makes a grown host as heavy as a real one. It is 60% busy on average, and more by day. It
 * has four counters, the vitals of its CPUs, cgroups, processes and threads, a process that ends
 * each second, a nightly job and three incidents a day.
 *
 * Each day has new builds, pods and functions. Their names hold the date, which is how
 * copy_day.py makes another day of them.
 */
#pragma once

#include <math.h>
#include <xxhash.h>

#include "base/clock.h"
#include "base/text.h"
#include "model/profile.h"

#define HERTZ 99
#define SERVICES 16
#define THREADS 16
#define REAL_COUNTERS 2
#define LIFELIKE_COUNTERS (REAL_COUNTERS + 2)
#define LIFELIKE_RARE_STACKS 30000
#define NEW_CODE_ONE_IN 10
#define SHORT_LIVED_PROGRAM "cc1"
#define SHORT_LIFE_SECONDS 16
#define DRAIN_SECONDS 5
#define DRAINS (60 / DRAIN_SECONDS)
#define JOB_CPUS 6

static inline uint64_t next_random(uint64_t *state)
{
	++*state;
	return XXH3_64bits(state, sizeof(*state));
}

struct cpu_minute {
	uint32_t samples[60];
	uint64_t counts[DRAINS][LIFELIKE_COUNTERS];
};

struct drain_samples {
	uint32_t of[DRAINS];
};

struct life {
	struct profile *profile; /* NULL for a host that is not lifelike */
	int64_t minute;
	struct short_text date;
	unsigned usual_percent;
	uint64_t random, jobs[60];
	VEC(struct cpu_minute) cpus;
	VEC(struct drain_samples) tasks;
};

static const char *const counter_names[LIFELIKE_COUNTERS] = { "page-faults", "context-switches",
							      "cycles", "instructions" };

/* Every other service is a pod. */
static inline char *cgroup_of(const struct life *life, uint32_t service)
{
	return life->profile && service % 2
		       ? must_asprintf("/kubepods.slice/pod%s%04u/main", life->date.text, service)
		       : must_asprintf("/system.slice/service-%u.service", service);
}

/* Returns a number that stands for the job or the incident at that time, or 0. */
static inline uint64_t job_at(int64_t time)
{
	uint64_t random = time / DAY << 8;

	for (int i = 0; i < 3; i++) {
		int64_t start = (int64_t)(next_random(&random) % DAY),
			length = (int64_t)(20 + next_random(&random) % 70) * SECOND;

		if (time % DAY >= start && time % DAY < start + length)
			return start;
	}
	return time % DAY >= 3 * HOUR && time % DAY < 3 * HOUR + 20 * MINUTE;
}

static inline void life_start(struct life *life, struct profile *profile, struct metadata *metadata,
			      unsigned cpus)
{
	int64_t minute = metadata->minute;

	*life = (struct life){ profile, minute, utc_text(minute, "%Y%m%d"),
			       lround(60 - 10 * cos(2 * M_PI * (double)(minute % DAY) / DAY)),
			       minute };
	vec_grow_to(&life->cpus, cpus - 1);
	for (int second = 0; second < 60; second++)
		life->jobs[second] = job_at(minute + second * SECOND);
	for (int i = 0; i < LIFELIKE_COUNTERS; i++)
		strcpy(vec_grow_to(&metadata->counters, i)->name, counter_names[i]);
}

static inline uint64_t life_job_on(const struct life *life, uint32_t cpu, uint32_t second)
{
	return cpu < JOB_CPUS ? life->jobs[second] : 0;
}

static inline unsigned life_busy_percent(const struct life *life, uint32_t cpu, uint32_t second)
{
	return life_job_on(life, cpu, second) ? 100 : life->usual_percent;
}

static inline uint32_t life_add_program(struct life *life, const char *name)
{
	autofree char *path = must_asprintf("/usr/bin/%s", name);
	autofree char *build_id =
		must_asprintf("%s%016lx", life->date.text, XXH3_64bits(name, strlen(name)));

	return profile_add_module(life->profile, path, build_id);
}

/* Some of the rare stacks go through a function that only today's build has. */
static inline void life_change_code(struct life *life, u32_vec *frames, uint64_t choice)
{
	autofree char *name = must_asprintf("new_in_%s_%lu", life->date.text, choice % 1000);

	if (choice % NEW_CODE_ONE_IN == 0 && frames->len > 4)
		frames->at[frames->len / 3] = profile_add_frame(life->profile, name, FRAME_USER, 0);
}

static inline uint32_t life_short_pid(const struct life *life, uint32_t service, uint32_t second)
{
	int64_t round = (life->minute / SECOND + second + service) / SHORT_LIFE_SECONDS;

	return 3000000 + (round * SERVICES + service) % 1000000;
}

/* Fills in a sample's counters, and notes it for the vitals. */
static inline void life_count_sample(struct life *life, const struct row *row, const uint64_t *real,
				     uint64_t *counters)
{
	struct cpu_minute *cpu = &life->cpus.at[row->cpu];

	memcpy(counters, real, REAL_COUNTERS * sizeof(*real));
	counters[REAL_COUNTERS] = 28000000 + next_random(&life->random) % 2000000;
	counters[REAL_COUNTERS + 1] = 15000000 + next_random(&life->random) % 40000000;
	cpu->samples[row->slice]++;
	for (int i = 0; i < LIFELIKE_COUNTERS; i++)
		cpu->counts[row->slice / DRAIN_SECONDS][i] += counters[i];
	vec_grow_to(&life->tasks, row->task)->of[row->slice / DRAIN_SECONDS]++;
}

static inline struct time_span seconds_of(const struct life *life, int64_t first, int64_t count)
{
	return (struct time_span){ life->minute + first * SECOND,
				   life->minute + (first + count) * SECOND };
}

static inline void add_cpu_vitals(struct life *life, const struct cpu_minute *cpu)
{
	struct vitals *vitals = &life->profile->vitals;
	autofree char *subject = must_asprintf("%td", cpu - life->cpus.at);

	for (int second = 0; second < 60; second++) {
		uint64_t busy = cpu->samples[second], ticks[CPU_STATE_COUNT] = {};

		ticks[VITAL_CPU_SYS] = busy / 4 + next_random(&life->random) % (busy / 5 + 1);
		ticks[VITAL_CPU_SOFTIRQ] = next_random(&life->random) % (busy / 10 + 1);
		ticks[VITAL_CPU_USR] = busy - ticks[VITAL_CPU_SYS] - ticks[VITAL_CPU_SOFTIRQ];
		ticks[VITAL_CPU_IDLE] = 100 - busy;
		for (enum vital state = 0; state < CPU_STATE_COUNT; state++)
			vitals_add(vitals, state, subject, seconds_of(life, second, 1),
				   ticks[state] * 10 * MILLISECOND);
	}
	for (int64_t drain = 0; drain < DRAINS; drain++) {
		struct time_span span = seconds_of(life, drain * DRAIN_SECONDS, DRAIN_SECONDS);

		vitals_add(vitals, VITAL_FREQUENCY, subject, span,
			   2800 + next_random(&life->random) % 200);
		for (int i = 0; i < LIFELIKE_COUNTERS; i++) {
			autofree char *counter = must_asprintf("%s/%s", subject, counter_names[i]);

			vitals_add(vitals, VITAL_CPU_COUNTER, counter, span, cpu->counts[drain][i]);
		}
	}
}

static inline void add_owner(struct life *life, uint32_t service, const char *cgroup)
{
	struct vitals *vitals = &life->profile->vitals;
	struct time_span span = seconds_of(life, 0, 60);
	autofree char *workload = must_asprintf("shop-%u", service);
	autofree char *pod = must_asprintf("%s-%s", workload, life->date.text);

	if (service % 2 == 0) {
		vitals_add_text(vitals, VITAL_ID_UNIT, cgroup, span, basename(cgroup));
		return;
	}
	vitals_add_text(vitals, VITAL_ID_NAMESPACE, cgroup, span, "shop");
	vitals_add_text(vitals, VITAL_ID_WORKLOAD, cgroup, span, workload);
	vitals_add_text(vitals, VITAL_ID_POD, cgroup, span, pod);
	vitals_add_text(vitals, VITAL_ID_POD_UID, cgroup, span, pod);
	vitals_add_text(vitals, VITAL_ID_CONTAINER, cgroup, span, "main");
}

static inline void add_cgroup_vitals(struct life *life, uint32_t service)
{
	autofree char *cgroup = cgroup_of(life, service);
	uint32_t path = profile_add_string(life->profile, cgroup);

	add_owner(life, service, cgroup);
	for (int64_t drain = 0; drain < DRAINS; drain++) {
		struct time_span span = seconds_of(life, drain * DRAIN_SECONDS, DRAIN_SECONDS);
		uint64_t samples = 0;

		for (uint32_t task = 0; task < life->tasks.len; task++)
			if (profile_task(life->profile, task)->cgroup == path)
				samples += life->tasks.at[task].of[drain];
		vitals_add(&life->profile->vitals, VITAL_CGROUP_USAGE, cgroup, span,
			   samples * (SECOND / HERTZ));
		vitals_add(&life->profile->vitals, VITAL_CGROUP_WORKING_SET, cgroup, span,
			   (200000 + next_random(&life->random) % 1000) << 12);
	}
}

static inline void add_figures(struct life *life, enum vital first, const char *subject,
			       const char *name, const struct drain_samples *samples)
{
	struct vitals *vitals = &life->profile->vitals;

	vitals_add_text(vitals, first + TASK_FIGURE_COUNT, subject, seconds_of(life, 0, 60), name);
	for (int64_t drain = 0; drain < DRAINS; drain++) {
		struct time_span span = seconds_of(life, drain * DRAIN_SECONDS, DRAIN_SECONDS);
		uint64_t ticks = samples->of[drain], in_kernel = ticks / 3;

		if (!ticks)
			continue;
		vitals_add(vitals, first + TASK_USR, subject, span,
			   (ticks - in_kernel) * 10 * MILLISECOND);
		vitals_add(vitals, first + TASK_SYS, subject, span, in_kernel * 10 * MILLISECOND);
		vitals_add(vitals, first + TASK_WAIT, subject, span,
			   next_random(&life->random) % (ticks * 1000) * 1000);
	}
}

/* As the recorder does, it follows only the threads that are busy. */
static inline void add_task_vitals(struct life *life)
{
	const struct profile *profile = life->profile;
	CLEANUP(dict_free) struct dict pids = {};
	autovec VEC(struct drain_samples) processes = {};
	autovec VEC(const char *) names = {};

	vec_each(samples, &life->tasks) {
		const struct task *task = profile_task(profile, samples - life->tasks.at);
		uint32_t process = profile_intern(&pids, task->pid), sum = 0;
		autofree char *subject = must_asprintf("%u/%u", task->pid, task->tid);
		const char *name = basename(
			profile_string(profile, profile_module(profile, task->program)->path));

		*vec_grow_to(&names, process) = name;
		for (int drain = 0; drain < DRAINS; drain++) {
			vec_grow_to(&processes, process)->of[drain] += samples->of[drain];
			sum += samples->of[drain];
		}
		if (100 * sum >= 60 * HERTZ && task->pid != task->tid)
			add_figures(life, VITAL_THREAD_USR, subject, name, samples);
	}
	for (uint32_t i = 0; i < processes.len && i < names.len; i++) {
		autofree char *subject = must_asprintf("%u", *(uint32_t *)dict_key(&pids, i));

		add_figures(life, VITAL_PROCESS_USR, subject, names.at[i], &processes.at[i]);
	}
}

/* Adds the vitals, which agree with the samples, and frees the rest. */
static inline void life_finish(struct life *life)
{
	vec_each(cpu, &life->cpus)
		add_cpu_vitals(life, cpu);
	for (uint32_t service = 0; service < SERVICES; service++)
		add_cgroup_vitals(life, service);
	add_task_vitals(life);
	vec_free(&life->cpus);
	vec_free(&life->tasks);
}
