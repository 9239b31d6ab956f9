#include "record/objects/binaries.h"

#include <bpf/bpf.h>
#include <errno.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "model/names/runtime_modules.h"
#include "record/objects/programs.h"

/* A file whose processes keep dying before it is opened is tried this often, then once a minute. */
#define QUICK_RETRIES 16
#define RETRY_INTERVAL MINUTE

struct binary {
	struct entry entry;
	struct objects *objects;
	char *path;
	char *advice; /* if it is an interpreter that is not supported */
	struct sighting sighting;
	struct index *index;
	struct table_place table;
	bool is_indexing, is_unusable, is_in_kernel;
	unsigned misses, failures;
	int64_t retry_at;
};

static const struct object_type binary_type;

static struct binary *find_binary(struct objects *objects, uint64_t key)
{
	struct entry *entry = registry_get(&objects->all, key);

	return entry && entry->type == &binary_type.entry ? (struct binary *)entry : NULL;
}

static struct binary *add_binary(struct objects *objects, uint64_t key, const char *path)
{
	struct binary *binary =
		registry_add(&objects->all, key, &binary_type.entry, sizeof(*binary));

	binary->entry.bytes = MIN_FILE_BYTES;
	binary->objects = objects;
	binary->path = must_strdup(path);
	return binary;
}

static void forget_binary(struct entry *entry)
{
	struct binary *binary = (struct binary *)entry;
	struct sampler *sampler = binary->objects->sampler;

	bpf_map_delete_elem(sampler->files, &entry->key);
	sampler->state->table_generation++;
	binary->is_in_kernel = false;
}

static void destroy_binary(struct entry *entry)
{
	struct binary *binary = (struct binary *)entry;

	tables_remove(&binary->objects->tables, &binary->table);
	index_close(binary->index);
	free(binary->advice);
	free(binary->path);
}

static void release_indexes(struct entry *entry)
{
	index_release_memory(((struct binary *)entry)->index);
}

bool binaries_is_indexing(struct objects *objects, uint64_t key)
{
	const struct binary *binary = find_binary(objects, key);

	return binary && binary->is_indexing;
}

const struct index *binaries_use_index(struct objects *objects, uint64_t key)
{
	struct binary *binary = find_binary(objects, key);

	if (binary)
		binary->entry.used_in = objects->all.batch;
	return binary ? binary->index : NULL;
}

/* BPF would otherwise go on sending snapshots of the stacks that stop at the file. */
static void give_up_waiting(const struct binary *binary)
{
	struct file_info file = { .table.is_missing = true };

	if (!binary->entry.forgotten_in)
		bpf_map_update_elem(binary->objects->sampler->files, &binary->entry.key, &file,
				    BPF_ANY);
}

/* If a runtime has detected the file as its own, this tells BPF when to hand over to it. */
static void attach_runtime(struct binary *binary, struct file_info *file)
{
	struct index_runtime detected = index_header(binary->index)->runtime;
	const struct runtime *runtime = runtime_by_id(binary->objects->runtimes, detected.id);
	struct cursor segments = index_section(binary->index, INDEX_SEGMENTS);
	const struct index_segment *segment;

	if (!runtime)
		return;
	file->table.runtime = detected.id;
	file->table.role = detected.role;
	memcpy(file->runtime.data, detected.data, sizeof(detected.data));
	if (detected.role == ROLE_INTERPRETER && !detected.state_address) {
		detected.version[sizeof(detected.version) - 1] = '\0';
		binary->advice =
			binary->advice ?: describe_unsupported(runtime, detected.version, "");
		return;
	}
	for (int i = 0;
	     i < MAX_RUNTIME_SEGMENTS && (segment = cursor_take(&segments, sizeof(*segment))); i++)
		file->runtime.segments[i] = (struct runtime_segment){
			segment->offset,
			(int64_t)(detected.state_address - (segment->address - segment->offset))
		};
}

static void load_table(struct binary *binary)
{
	const struct index_header *header = index_header(binary->index);
	struct cursor table = index_section(binary->index, INDEX_UNWIND);
	struct objects *objects = binary->objects;

	if (binary->entry.forgotten_in)
		return;

	int error = binary->table.cells ? 0 : tables_add(&objects->tables, table, &binary->table);
	struct file_info file = { .table = { .arena = binary->table.arena,
					     .first_cell = binary->table.first_cell,
					     .layout = header->unwind } };

	attach_runtime(binary, &file);
	index_release_memory(binary->index);
	binary->entry.bytes = MAX(binary->table.cells * sizeof(union unwind_cell), MIN_FILE_BYTES);
	error = error
			?: bpf_map_update_elem(objects->sampler->files, &binary->entry.key, &file,
					       BPF_ANY);
	binary->is_in_kernel = !error;
	if (error) {
		log_debug("no room for the unwind table of %s: %s", binary->path, strerror(-error));
		binary->retry_at = monotonic_now() + RETRY_INTERVAL;
		give_up_waiting(binary);
	}
}

static struct job_request request_for(const struct binary *binary, enum job_kind kind)
{
	struct job_request request = { .kind = kind,
				       .key = binary->entry.key,
				       .sighting = binary->sighting };

	snprintf(request.path, sizeof(request.path), "%s", binary->path);
	return request;
}

static void want_debug_info(struct binary *binary, struct sighting sighting)
{
	debug_views_want(&binary->objects->debug_views,
			 &(struct debug_subject){ binary->entry.key, binary->path, binary->index,
						  sighting });
}

static void plan_retry(struct binary *binary, int error)
{
	bool was_missed = error == -ENOENT || error == -ESTALE;

	if (job_refused_input(error))
		binary->is_unusable = true;
	else if (!was_missed)
		binary->retry_at = monotonic_now() + job_retry_delay(binary->failures++);
	else if (++binary->misses <= QUICK_RETRIES)
		registry_ask_again(&binary->objects->all, binary->entry.key);
	else
		binary->retry_at = monotonic_now() + RETRY_INTERVAL;
}

static void index_done(void *context, const struct job_request *request,
		       const struct job_reply *reply, int fd)
{
	struct objects *objects = context;
	struct binary *binary = find_binary(objects, reply->key);

	/* A preloaded file's key is known only now. */
	if (!binary && !request->key && !reply->error && !registry_get(&objects->all, reply->key)) {
		binary = add_binary(objects, reply->key, request->path);
		binary->sighting = request->sighting;
	}
	if (!binary || binary->index)
		return;
	binary->is_indexing = false;
	binary->index = reply->error ? NULL : index_open(fd);
	object_rename(&binary->entry);
	if (binary->index) {
		load_table(binary);
		want_debug_info(binary, binary->sighting);
	} else {
		plan_retry(binary, reply->error);
		if (binary->is_unusable || binary->retry_at)
			give_up_waiting(binary);
	}
}

static void start_indexing(struct binary *binary, enum job_kind kind)
{
	struct job_request request = request_for(binary, kind);

	binary->is_indexing = true;
	helper_submit(binary->objects->helper, &request, index_done, binary->objects);
}

static enum job_kind job_for(const struct objects *objects, const char *path)
{
	runtime_each(runtime, objects->runtimes)
		if (!runtime->reader && runtime_has_usual_name(runtime, path))
			return JOB_INTERPRETER;
	return JOB_BINARY;
}

void binaries_sighted(struct objects *objects, uint64_t key, const struct sighting *sighting,
		      const char *path)
{
	struct binary *binary = registry_revive(&objects->all, key)
					? find_binary(objects, key)
					: add_binary(objects, key, path);

	if (binary && binary->is_unusable)
		give_up_waiting(binary);
	if (!binary || binary->is_indexing || binary->is_unusable)
		return;
	free(binary->path);
	binary->path = must_strdup(path);
	binary->sighting = *sighting;
	object_rename(&binary->entry);
	if (!binary->index)
		start_indexing(binary, job_for(objects, path));
	else if (!binary->is_in_kernel)
		load_table(binary);
}

static void prepare_binary(struct entry *entry, const struct sample_key *sample)
{
	struct binary *binary = (struct binary *)entry;

	if (binary->retry_at && binary->retry_at <= monotonic_now()) {
		binary->retry_at = 0;
		if (entry->key == OBJECT_VDSO && !binary->index)
			start_indexing(binary, JOB_VDSO);
		else
			registry_ask_again(&binary->objects->all, entry->key);
	}
	if (!binary->index)
		return;

	/* The mapping is known only in the process that was announced. */
	struct sighting sighting =
		sample->pid == binary->sighting.pid ? binary->sighting : (struct sighting){};

	sighting.pid = sample->pid;
	sighting.tid = sample->tid;
	sighting.root = sample->root;
	/* Every root has the same vDSO, whose debug file is the host's. */
	want_debug_info(binary, entry->key == OBJECT_VDSO ? binary->sighting : sighting);
}

static void name_function(const struct binary *binary, const struct index *debug,
			  struct naming *naming)
{
	struct symbol symbol = { .start = naming->address };

	index_find_function(binary->index, debug, naming->address, &symbol);
	if (!symbol.name)
		snprintf(naming->made_up_name, sizeof(naming->made_up_name), "[%.255s+0x%lx]",
			 binary->entry.key == OBJECT_VDSO ? "vdso" : basename(naming->module),
			 symbol.start);

	uint32_t id = binary->index ? index_header(binary->index)->runtime.id : RUNTIME_NATIVE;
	const struct runtime *runtime = runtime_by_id(binary->objects->runtimes, id);
	enum loop_part part = symbol.name && runtime && runtime->part_of_loop
				      ? runtime->part_of_loop(symbol.name)
				      : LOOP_NONE;

	naming->loop_runtime = part == LOOP_ENTRY ? id : RUNTIME_NATIVE;
	naming->is_loop_body = part == LOOP_BODY;

	/* A method is one function, whether it was compiled ahead of time or just in time. */
	bool is_managed = symbol.name && runtime && runtime->index_other_format;

	if (is_managed) {
		naming->module = runtime_modules[id].name;
		naming->address = 0;
		naming->build_id[0] = '\0';
	}
	naming_add(naming, (struct named_frame){ symbol.name ?: naming->made_up_name,
						 is_managed ? FRAME_JIT : FRAME_USER });
}

static void describe_file(const struct binary *binary, struct naming *naming)
{
	const struct index_header *header = index_header(binary->index);

	text_hex(naming->build_id, header->links.build_id.bytes, header->links.build_id.size);
	naming->advice = binary->advice;
}

static void name_binary(struct entry *entry, uint64_t offset, bool is_leaf, struct naming *naming)
{
	const struct binary *binary = (struct binary *)entry;
	const struct index *debug =
		debug_views_find(&binary->objects->debug_views, entry->key, naming->sample->root);
	struct inlined_call calls[MAX_INLINE_DEPTH];
	struct source_line line;

	naming->module =
		programs_path(binary->objects, naming->sample->program, entry->key) ?: binary->path;
	naming->address = binary->index ? index_address(binary->index, offset) : offset;
	if (binary->index)
		describe_file(binary, naming);

	size_t count = debug ? index_find_inlines(debug, naming->address, calls) : 0;

	for (size_t i = 0; i < count; i++)
		naming_add(naming, (struct named_frame){ calls[i].name, FRAME_INLINED });
	name_function(binary, debug, naming);
	if (is_leaf && debug && index_find_line(debug, naming->address, &line)) {
		naming->frames[0].file = line.file;
		naming->frames[0].line = line.line;
	}
}

static const struct object_type binary_type = {
	{ .forget = forget_binary,
	  .destroy = destroy_binary,
	  .idle_limit_ns = DAY,
	  .stays_while_used = true },
	.release_indexes = release_indexes,
	.prepare = prepare_binary,
	.name = name_binary,
};

void binaries_preload_vdso(struct objects *objects)
{
	struct binary *vdso = add_binary(objects, OBJECT_VDSO, "[vdso]");

	/* BPF never announces it, so it must never be evicted. */
	vdso->entry.is_pinned = true;
	start_indexing(vdso, JOB_VDSO);
}

void binaries_preload(struct objects *objects, const struct sighting *sighting, const char *path)
{
	struct job_request request = { .kind = JOB_BINARY, .sighting = *sighting };

	snprintf(request.path, sizeof(request.path), "%s", path);
	helper_submit(objects->helper, &request, index_done, objects);
}
