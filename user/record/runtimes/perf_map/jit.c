#include "record/runtimes/perf_map/jit.h"

#include "base/clock.h"
#include "base/text.h"
#include "record/helper/jit_process.h"

/* Each job indexes only the map's new lines. After this many, it is read anew as one. */
#define MAX_MAP_PARTS 16
/* And after this much, so that a map that grows fast does not fill the cache's disk. */
#define MAX_ADDED_BYTES (32U << 20)
/* Writing its map stops a JVM's compilers, so it is asked less often as it settles. */
#define MAX_JVM_INTERVAL MINUTE

struct map_part {
	struct index *index;
	int64_t modified; /* by the wall clock, when its last entry was written */
	bool is_whole;	  /* from then on, the parts before it are void */
};

struct jit_process {
	struct entry entry;
	struct objects *objects;
	struct sighting sighting;
	struct jit_state state;
	struct map_part parts[MAX_MAP_PARTS]; /* oldest first */
	size_t part_count;
	uint64_t read_whole_to;
	bool is_reading, is_wanted_again;
	uint64_t read_in; /* the batch that the last job was for */
	int64_t first_seen, next_jvm_request;
};

static const struct object_type jit_type;
static job_done map_done;

static void drop_oldest_parts(struct jit_process *process, size_t count)
{
	for (size_t i = 0; i < count; i++)
		index_close(process->parts[i].index);
	process->part_count -= count;
	memmove(process->parts, process->parts + count,
		process->part_count * sizeof(*process->parts));
}

static void destroy_process(struct entry *entry)
{
	drop_oldest_parts((struct jit_process *)entry, ((struct jit_process *)entry)->part_count);
}

static void release_indexes(struct entry *entry)
{
	struct jit_process *process = (struct jit_process *)entry;

	for (size_t i = 0; i < process->part_count; i++)
		index_release_memory(process->parts[i].index);
}

static void read_map(struct jit_process *process)
{
	struct objects *objects = process->objects;
	struct job_request request = { .kind = JOB_PERF_MAP,
				       .key = process->entry.key,
				       .sighting = process->sighting,
				       .jit = process->state };
	int64_t now = monotonic_now();

	process->is_wanted_again = process->is_reading;
	if (process->is_reading)
		return;
	request.joins_parts = process->part_count == MAX_MAP_PARTS ||
			      process->state.read_to - process->read_whole_to > MAX_ADDED_BYTES;
	if (objects->options->ask_jvms && now >= process->next_jvm_request) {
		request.ask_jvm = true;
		process->next_jvm_request =
			now + MIN((now - process->first_seen) / 8, MAX_JVM_INTERVAL);
	}
	process->is_reading = true;
	helper_submit(objects->helper, &request, map_done, objects);
}

static void add_part(struct jit_process *process, struct index *index,
		     const struct job_reply *reply)
{
	size_t last_whole = 0;

	for (size_t i = 0; i < process->part_count; i++)
		last_whole = process->parts[i].is_whole ? i : last_whole;
	/* A map that was written anew is compared with the one before, but needs no older ones. */
	if (process->part_count == MAX_MAP_PARTS ||
	    (reply->is_whole && reply->jit.modified == process->state.modified))
		drop_oldest_parts(process, process->part_count);
	else if (reply->is_whole)
		drop_oldest_parts(process, last_whole);
	if (reply->is_whole)
		process->read_whole_to = reply->jit.read_to;
	process->parts[process->part_count++] =
		(struct map_part){ index, reply->jit.modified, reply->is_whole };
}

static void map_done(void *context, const struct job_request *request,
		     const struct job_reply *reply, int fd)
{
	struct objects *objects = context;
	struct jit_process *process =
		(struct jit_process *)registry_get(&objects->all, request->key);

	if (!process || process->entry.type != &jit_type.entry)
		return;

	struct index *part = reply->error ? NULL : index_open(fd);

	if (part)
		add_part(process, part, reply);
	process->state = reply->jit;
	process->is_reading = false;
	object_rename(&process->entry);
	if (process->is_wanted_again || (part && request->joins_parts))
		read_map(process);
}

void jit_sighted(struct objects *objects, uint64_t key, const struct sighting *sighting)
{
	if (registry_revive(&objects->all, key))
		return;

	struct jit_process *process =
		registry_add(&objects->all, key, &jit_type.entry, sizeof(*process));

	process->objects = objects;
	process->sighting = *sighting;
	process->first_seen = monotonic_now();
	read_map(process);
}

/* A runtime lists code before it runs it, so a map read after a drain covers that drain. */
static void prepare_process(struct entry *entry, const struct sample_key *sample)
{
	struct jit_process *process = (struct jit_process *)entry;

	if (process->read_in != process->objects->all.batch) {
		process->read_in = process->objects->all.batch;
		read_map(process);
	}
}

/* Where nothing says that the code keeps a frame pointer, following it may skip callers. */
static bool keeps_frame_pointers(const struct jit_state *state)
{
	return state->runtime == JIT_NODE || state->runtime == JIT_JAVA ||
	       (state->runtime == JIT_OTHER && state->has_map);
}

/*
 * A map has no times, so any entry that was written after `since` may be the one that ran. NULL
 * unless those agree with each other, and with the one that they replace.
 */
static const char *name_since(const struct jit_process *process, uint64_t address, int64_t since)
{
	const char *name = NULL;

	for (size_t i = process->part_count; i--;) {
		const struct map_part *part = &process->parts[i];
		bool is_earlier = part->modified <= since;
		struct symbol symbol = {};

		if (index_find_symbol(part->index, address, &symbol) && symbol.name) {
			if ((name && !streq(name, symbol.name)) ||
			    (!is_earlier && index_has_several_names(part->index, address)))
				return NULL;
			name = symbol.name;
		}
		if (is_earlier && (symbol.name || part->is_whole))
			break;
	}
	return name;
}

static const char *name_at_sample(const struct jit_process *process, uint64_t address,
				  struct naming *naming)
{
	int64_t first_seen =
		process->first_seen + process->objects->sampler->state->wall_clock_offset;
	int64_t slice_start = (int64_t)naming->sample->slice * naming->metadata->slice_ns;
	const char *lasting = name_since(process, address, first_seen),
		   *latest = name_since(process, address, INT64_MAX);

	naming->depends_on_time = !lasting != !latest;
	return naming->depends_on_time ? name_since(process, address, MAX(slice_start, first_seen))
				       : latest;
}

static void name_code(struct entry *entry, uint64_t address, bool is_leaf, struct naming *naming)
{
	const struct jit_process *process = (struct jit_process *)entry;
	const char *advice = jit_advice(&process->state);

	naming->site = (struct site){ .module = profile_add_module(naming->profile, "[jit]", ""),
				      .address = address };
	naming->hides_callers = !keeps_frame_pointers(&process->state);
	naming_add(naming, name_at_sample(process, address, naming) ?: "[jit]", FRAME_JIT);
	if (advice)
		metadata_add_note(naming->metadata, process->sighting.pid, advice);
}

static const struct object_type jit_type = {
	{ .destroy = destroy_process, .idle_limit_ns = 5 * MINUTE },
	.prepare = prepare_process,
	.release_indexes = release_indexes,
	.name = name_code,
};
