/*
 * grow_archive REAL OUT FIRST_SECOND MINUTES CPUS HOST [lifelike]: writes the minutes of a busy
 * host, grown from a real recording. Its services are copies of the real programs under other
 * names. A twentieth of the samples have rare stacks, which are real ones joined where they pass
 * through the same function. lifelike.h has what the last word adds.
 */
#include <math.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/parallel.h"
#include "base/text.h"
#include "lifelike.h"
#include "model/profile_map.h"
#include "source/core/source.h"

#define BUSY_PERCENT 80
#define RARE_ONE_IN 20
#define RARE_STACKS 1000000
#define JOINTS 3
#define ZSTD_LEVEL 9

struct passage {
	uint32_t stack, depth;
};

struct real_sample {
	uint32_t stack;
	struct site site;
	uint64_t counters[REAL_COUNTERS];
};

struct seed {
	struct profile real;
	VEC(struct real_sample) samples;
	VEC(VEC(struct passage)) through_frame;
	const char *out, *host;
	int64_t first;
	unsigned cpus;
	bool is_lifelike;
};

static bool wants_file(const void *context, const struct metadata *metadata)
{
	return true;
}

static void collect_seed_samples(void *context, const struct metadata *metadata)
{
	struct seed *seed = context;

	vec_each(row, &seed->real.rows) {
		struct real_sample sample = { row->stack, *profile_site(&seed->real, row->site) };

		for (size_t i = 0; i < MIN(metadata->counters.len, REAL_COUNTERS); i++)
			sample.counters[i] =
				profile_counters(&seed->real, row)[i] / (row->samples ?: 1);
		for (uint64_t i = 0; i < row->samples; i++)
			vec_push(&seed->samples, sample);
	}
}

static void list_passages(struct seed *seed)
{
	for (uint32_t number = 0; number < dict_count(&seed->real.stacks); number++) {
		struct stack stack = profile_stack(&seed->real, number);

		for (uint32_t depth = 0; depth < stack.depth; depth++) {
			__auto_type passages =
				vec_grow_to(&seed->through_frame, stack.frames[depth]);

			vec_push(passages, (struct passage){ number, depth });
		}
	}
}

static void append_from(u32_vec *frames, struct stack stack, size_t depth)
{
	while (depth < stack.depth)
		vec_push(frames, stack.frames[depth++]);
}

static void join_another(const struct seed *seed, u32_vec *frames, uint64_t *random)
{
	if (!frames->len)
		return;

	size_t joint = frames->len / 2 + next_random(random) % ((frames->len + 1) / 2);
	__auto_type passages = &seed->through_frame.at[frames->at[joint]];
	struct passage other = passages->at[next_random(random) % passages->len];

	frames->len = joint;
	append_from(frames, profile_stack(&seed->real, other.stack), other.depth);
}

/* A stack as one service has it. */
struct grown_stack {
	uint32_t stack, cgroup, pid, program;
	bool is_short_lived;
};

struct minute {
	const struct seed *seed;
	struct profile_map map;
	VEC(struct grown_stack) usual; /* by real stack and service */
	u32_vec frames;
	uint64_t random;
	struct life life;
};

/* With `joints`, it is a rare one, which they choose. */
static struct grown_stack grow_stack(struct minute *minute, uint32_t real, uint32_t service,
				     uint64_t *joints)
{
	const struct seed *seed = minute->seed;
	struct profile *to = minute->map.to;
	u32_vec *frames = &minute->frames;
	uint32_t comm = profile_stack(&seed->real, real).frames[0];
	const char *program = profile_frame_text(&seed->real, comm);
	autofree char *name = must_asprintf("%.12s-%u", program, service);
	autofree char *cgroup = cgroup_of(&minute->life, service);

	frames->len = 0;
	append_from(frames, profile_stack(&seed->real, real), 0);
	for (int i = 0; i < JOINTS && joints; i++)
		join_another(seed, frames, joints);
	vec_each(frame, frames)
		*frame = frame == frames->at ? profile_add_frame(to, name, FRAME_USER, 0)
					     : profile_map_frame(&minute->map, *frame);
	if (joints && seed->is_lifelike)
		life_change_code(&minute->life, frames, next_random(joints));
	return (struct grown_stack){
		dict_add(&to->stacks, frames->at, frames->len * sizeof(uint32_t)),
		profile_add_string(to, cgroup), 1000 + (comm * SERVICES + service) * THREADS,
		seed->is_lifelike ? life_add_program(&minute->life, program) : 0,
		seed->is_lifelike && streq(program, SHORT_LIVED_PROGRAM)
	};
}

static void add_sample(struct minute *minute, struct row row)
{
	const struct seed *seed = minute->seed;
	struct profile *to = minute->map.to;
	uint64_t job = seed->is_lifelike ? life_job_on(&minute->life, row.cpu, row.slice) : 0;
	bool is_rare = !job && next_random(&minute->random) % RARE_ONE_IN == 0;
	/* Rare stacks follow Zipf's law, and each is the same wherever it appears. */
	double place = ldexp((double)next_random(&minute->random), -64);
	double rare_stacks = seed->is_lifelike ? LIFELIKE_RARE_STACKS : RARE_STACKS;
	uint64_t fixed = is_rare ? (uint64_t)pow(rare_stacks, place) << 8 : job;
	uint64_t *choices = fixed ? &fixed : &minute->random;
	struct real_sample real = seed->samples.at[next_random(choices) % seed->samples.len];
	uint32_t service = next_random(choices) % SERVICES;
	struct grown_stack *grown =
		is_rare ? &(struct grown_stack){}
			: vec_grow_to(&minute->usual, real.stack * SERVICES + service);

	if (!grown->pid)
		*grown = grow_stack(minute, real.stack, service, is_rare ? &fixed : NULL);

	struct task task = { grown->pid, grown->pid + row.cpu % THREADS, grown->cgroup,
			     grown->program };
	uint64_t counters[LIFELIKE_COUNTERS];

	if (grown->is_short_lived)
		task.pid = task.tid = life_short_pid(&minute->life, service, row.slice);
	real.site.module = profile_map_module(&minute->map, real.site.module);
	real.site.file = profile_map_string(&minute->map, real.site.file);
	row.stack = grown->stack;
	row.site = profile_intern(&to->sites, real.site);
	row.task = profile_intern(&to->tasks, task);
	if (seed->is_lifelike)
		life_count_sample(&minute->life, &row, real.counters, counters);
	profile_add_row(to, row, counters, seed->is_lifelike ? LIFELIKE_COUNTERS : 0);
}

static void add_count(struct minute *minute, enum vital vital, const char *subject,
		      struct time_span span, uint64_t most)
{
	uint64_t ticks = next_random(&minute->random) % (most / (10 * MILLISECOND));

	vitals_add(&minute->map.to->vitals, vital, subject, span, ticks * 10 * MILLISECOND);
}

static void add_vitals(struct minute *minute, int64_t start)
{
	static const enum vital states[] = { VITAL_CPU_USR, VITAL_CPU_SYS, VITAL_CPU_SOFTIRQ,
					     VITAL_CPU_IDLE };

	for (unsigned cpu = 0; cpu < minute->seed->cpus; cpu++) {
		autofree char *subject = must_asprintf("%u", cpu);

		for (int64_t at = start; at < start + MINUTE; at += SECOND)
			for (size_t i = 0; i < ARRAY_SIZE(states); i++)
				add_count(minute, states[i], subject,
					  (struct time_span){ at, at + SECOND }, SECOND / 2);
	}
	for (int service = 0; service < SERVICES; service++) {
		autofree char *cgroup = cgroup_of(&minute->life, service);

		vitals_add_text(&minute->map.to->vitals, VITAL_ID_UNIT, cgroup,
				(struct time_span){ start, start + MINUTE }, basename(cgroup));
		for (int64_t at = start; at < start + MINUTE; at += 5 * SECOND)
			add_count(minute, VITAL_CGROUP_USAGE, cgroup,
				  (struct time_span){ at, at + 5 * SECOND }, 2 * SECOND);
	}
}

static void *make_minute(void *context, size_t number)
{
	const struct seed *seed = context;
	int64_t minute = seed->first + (int64_t)number * MINUTE;
	CLEANUP(metadata_free)
	struct metadata metadata = { .scope = "host",
				     .event = "cpu-clock",
				     .unit = UNIT_OF_TIME,
				     .minute = minute,
				     .slice_ns = SECOND,
				     .period = SECOND / HERTZ };
	CLEANUP(profile_free) struct profile profile;
	struct minute grown = { seed, { &seed->real, &profile }, .random = minute };
	struct buf *bytes = must_calloc(1, sizeof(*bytes));

	profile_init(&profile);
	snprintf(metadata.host, sizeof(metadata.host), "%s", seed->host);
	metadata.facts = json_pack("{si}", "cpus", seed->cpus);
	grown.random = XXH3_64bits_withSeed(seed->host, strlen(seed->host), minute);
	if (seed->is_lifelike)
		life_start(&grown.life, &profile, &metadata, seed->cpus);
	else
		add_vitals(&grown, minute);
	for (unsigned tick = 0; tick < 60 * HERTZ * seed->cpus; tick++) {
		struct row row = { .slice = tick % 60,
				   .cpu = tick / 60 / HERTZ,
				   .samples = 1,
				   .weight = metadata.period };

		if (next_random(&grown.random) % 100 <
		    (seed->is_lifelike ? life_busy_percent(&grown.life, row.cpu, row.slice)
				       : BUSY_PERCENT))
			add_sample(&grown, row);
	}
	if (seed->is_lifelike)
		life_finish(&grown.life);
	profile_map_free(&grown.map);
	vec_free(&grown.usual);
	vec_free(&grown.frames);
	snprintf(metadata.id, sizeof(metadata.id), "%016lx%016lx", grown.random, minute);
	vec_push(&metadata.spans, (struct time_span){ minute, minute + MINUTE });
	metadata.seen = metadata.stored = profile.rows.len;
	if (segment_write(&metadata, &profile, ZSTD_LEVEL, bytes))
		exit(EXIT_FAILURE);
	return bytes;
}

static void write_minute(void *context, size_t number, void *made)
{
	const struct seed *seed = context;
	int64_t minute = seed->first + (int64_t)number * MINUTE;
	autofree struct buf *bytes = made;
	autofree char *day = must_asprintf("%s/%s", seed->out, utc_text(minute, DAY_FORMAT).text);
	autofree char *path =
		must_asprintf("%s/%s" FINISHED_SUFFIX, day, utc_text(minute, MINUTE_FORMAT).text);
	autoclose int file =
		make_directories(day, 0755) ?: open(path, O_WRONLY | O_CREAT | O_EXCL, 0644);

	if (file < 0 || write_all(file, bytes->at, bytes->len)) {
		log_error("cannot write %s: %m", path);
		exit(EXIT_FAILURE);
	}
	free(bytes->at);
}

int main(int argc, char **argv)
{
	if (argc != 7 && argc != 8)
		return EXIT_FAILURE;

	static struct seed seed;
	struct selection all = { { (const char **)&argv[1], 1 }, { 0, INT64_MAX } };
	struct source_outcome outcome = {};

	text_init();
	seed = (struct seed){ .out = argv[2],
			      .host = argv[6],
			      .is_lifelike = argc == 8,
			      .first = strtol(argv[3], NULL, 10) * SECOND,
			      .cpus = strtol(argv[5], NULL, 10) };
	profile_init(&seed.real);
	if (source_read(&all,
			&(struct source_reader){ &seed.real, SECTION_ROWS, wants_file,
						 collect_seed_samples, .context = &seed,
						 .aggregation = NO_AGGREGATION },
			&outcome) ||
	    !seed.samples.len)
		return EXIT_FAILURE;
	list_passages(&seed);
	parallel_run(&(struct parallel_work){ strtoul(argv[4], NULL, 10), make_minute, write_minute,
					      &seed });
	return EXIT_SUCCESS;
}
