/*
 * The runtime for any JIT compiler that lists its code in /tmp/perf-PID.map. It follows each
 * such process's map, and names the code from that. Java and Node come here only where their own
 * unwinders cannot serve, and then need flags.
 */
#include "base/clock.h"
#include "base/text.h"
#include "record/objects/objects.h"
#include "record/runtimes/perf_map/map_job.h"

/* Each job indexes only the map's new lines. After this many, it is read anew as one. */
#define MAX_MAP_CHUNKS 16
/* And after this much, so that a map that grows fast does not fill the cache's disk. */
#define MAX_ADDED_BYTES (32U << 20)
/* Writing its map stops a JVM's compilers, so it is asked less often as it settles. */
#define MAX_JVM_INTERVAL MINUTE

/* The index of the lines that one job found. */
struct map_chunk {
	struct index *index;
	int64_t modified; /* by the wall clock, when its last entry was written */
	bool is_whole;	  /* from then on, the chunks before it are void */
};

struct jit_process {
	struct entry entry;
	struct objects *objects;
	struct sighting sighting;
	struct jit_state state;
	struct map_chunk chunks[MAX_MAP_CHUNKS]; /* oldest first */
	size_t chunk_count;
	uint64_t read_whole_to;
	bool is_reading, is_wanted_again;
	uint64_t read_in; /* the batch that the last job was for */
	int64_t first_seen, next_jvm_request;
};

extern const struct runtime perf_map_runtime;
static job_done map_done;

static void drop_oldest_chunks(struct jit_process *process, size_t count)
{
	for (size_t i = 0; i < count; i++)
		index_close(process->chunks[i].index);
	process->chunk_count -= count;
	memmove(process->chunks, process->chunks + count,
		process->chunk_count * sizeof(*process->chunks));
}

static void destroy_process(struct entry *entry)
{
	drop_oldest_chunks((struct jit_process *)entry, ((struct jit_process *)entry)->chunk_count);
}

static void release_indexes(struct entry *entry)
{
	struct jit_process *process = (struct jit_process *)entry;

	for (size_t i = 0; i < process->chunk_count; i++)
		index_release_memory(process->chunks[i].index);
}

static const struct watched_process *as_watched(const struct jit_process *process)
{
	return runtime_processes_get(&process->objects->processes, process->entry.key);
}

/* Whether the process has, or may be about to get, an unwinder that needs no map. */
static bool needs_no_map(const struct jit_process *process)
{
	const struct watched_process *watched = as_watched(process);

	return watched && (watched->reader || (!watched->look_again_at && !watched->trouble));
}

static void read_map(struct jit_process *process)
{
	struct objects *objects = process->objects;
	union map_job job = { .state = process->state };
	int64_t now = monotonic_now();

	process->is_wanted_again = process->is_reading;
	if (process->is_reading)
		return;
	job.starts_over = process->chunk_count == MAX_MAP_CHUNKS ||
			  process->state.read_to - process->read_whole_to > MAX_ADDED_BYTES;
	if (objects->options->ask_jvms && !needs_no_map(process) &&
	    now >= process->next_jvm_request) {
		job.asks_jvm = true;
		process->next_jvm_request =
			now + MIN((now - process->first_seen) / 8, MAX_JVM_INTERVAL);
	}

	struct job_request request = { .kind = JOB_RUNTIME,
				       .runtime = RUNTIME_PERF_MAP,
				       .key = process->entry.key,
				       .sighting = process->sighting,
				       .data = job.data };

	process->is_reading = true;
	helper_submit(objects->helper, &request, map_done, objects);
}

static void add_chunk(struct jit_process *process, struct index *index, const union map_job *job)
{
	size_t last_whole = 0;

	for (size_t i = 0; i < process->chunk_count; i++)
		last_whole = process->chunks[i].is_whole ? i : last_whole;
	/* A map that was written anew is compared with the one before, but needs no older ones. */
	if (process->chunk_count == MAX_MAP_CHUNKS ||
	    (job->is_whole && job->state.modified == process->state.modified))
		drop_oldest_chunks(process, process->chunk_count);
	else if (job->is_whole)
		drop_oldest_chunks(process, last_whole);
	if (job->is_whole)
		process->read_whole_to = job->state.read_to;
	process->chunks[process->chunk_count++] =
		(struct map_chunk){ index, job->state.modified, job->is_whole };
}

static void map_done(void *context, const struct job_request *request,
		     const struct job_reply *reply, int fd)
{
	struct objects *objects = context;
	struct jit_process *process =
		(struct jit_process *)registry_get(&objects->all, request->key);

	if (!process || process->entry.type != &perf_map_runtime.code.entry)
		return;

	union map_job job = { reply->data };
	struct index *chunk = reply->error ? NULL : index_open(fd);

	if (chunk)
		add_chunk(process, chunk, &job);
	process->state = job.state;
	process->is_reading = false;
	object_rename(&process->entry);
	if (process->is_wanted_again || (chunk && job.starts_over))
		read_map(process);
}

static bool attach_process(struct objects *objects, uint64_t key, const struct sighting *sighting)
{
	if (registry_revive(&objects->all, key))
		return true;

	struct jit_process *process =
		registry_add(&objects->all, key, &perf_map_runtime.code.entry, sizeof(*process));

	process->objects = objects;
	process->sighting = *sighting;
	process->first_seen = (int64_t)sighting->seen_at;
	read_map(process);
	return true;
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

	for (size_t i = process->chunk_count; i--;) {
		const struct map_chunk *chunk = &process->chunks[i];
		bool is_earlier = chunk->modified <= since;
		struct symbol symbol = {};

		if (index_find_symbol(chunk->index, address, &symbol) && symbol.name) {
			if ((name && !streq(name, symbol.name)) ||
			    (!is_earlier && index_has_several_names(chunk->index, address)))
				return NULL;
			name = symbol.name;
		}
		if (is_earlier && (symbol.name || chunk->is_whole))
			break;
	}
	return name;
}

static const char *name_at_sample(const struct jit_process *process, uint64_t address,
				  struct naming *naming)
{
	int64_t first_seen =
		process->first_seen + process->objects->sampler->state->wall_clock_offset;
	int64_t slice_start =
		(int64_t)naming->sample->slice * naming->metadata->slice_ns - FILE_TIME_LAG;
	const char *lasting = name_since(process, address, first_seen),
		   *latest = name_since(process, address, INT64_MAX);

	naming->depends_on_time = !lasting != !latest;
	return naming->depends_on_time ? name_since(process, address, MAX(slice_start, first_seen))
				       : latest;
}

static void name_code(struct entry *entry, uint64_t address, bool is_leaf, struct naming *naming)
{
	const struct jit_process *process = (struct jit_process *)entry;
	const struct watched_process *watched = as_watched(process);
	const char *advice = needs_no_map(process) ? NULL : jit_advice(&process->state);
	const char *name = name_at_sample(process, address, naming);

	naming->module = "[jit]";
	naming->address = address;
	naming->hides_callers = !keeps_frame_pointers(&process->state);
	naming_add(naming, (struct named_frame){ name ?: "[jit]", FRAME_JIT });
	if (watched && watched->trouble)
		metadata_add_note(naming->metadata, process->sighting.pid, watched->trouble);
	if (advice)
		metadata_add_note(naming->metadata, process->sighting.pid, advice);
}

/* BPF knows one kind of JIT code that has no map. See bpf/runtimes/perf_map/sljit.h. */
static void name_sljit_code(const struct script_code *code, struct buf *function, struct buf *file)
{
	buf_add_text(function, "<sljit code>");
}

const struct runtime perf_map_runtime = {
	.name_script = name_sljit_code,
	.attach_process = attach_process,
	.run_job = run_map_job,
	.code = { { .destroy = destroy_process, .idle_limit_ns = 5 * MINUTE },
		  .prepare = prepare_process,
		  .release_indexes = release_indexes,
		  .name = name_code },
	.advise_on_process = jit_advice_on_process,
};
