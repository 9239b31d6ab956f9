#include "record/runtimes/perf_map/map_job.h"

#include <errno.h>
#include <sys/capability.h>
#include <sys/fsuid.h>

#include "base/clock.h"
#include "base/confine.h"
#include "base/io.h"
#include "record/helper/open_files.h"

/* Of a map that has grown past this, only the newest entries are read. */
#define MAX_MAP_BYTES (32 << 20)
#define TAIL_BYTES 256

static int parse_perf_map(const struct input *inputs, int out)
{
	return index_perf_map(inputs[0], out);
}

static int open_as(uid_t uid, gid_t gid, int root, const char *path)
{
	cap_t own = cap_get_proc();

	setfsgid(gid);
	setfsuid(uid);

	cap_t lowered = cap_get_proc();

	/* The kernel does this by itself only for a recorder that is root. */
	if (uid)
		cap_set_flag(lowered, CAP_EFFECTIVE, 2,
			     (cap_value_t[]){ CAP_DAC_READ_SEARCH, CAP_DAC_OVERRIDE }, CAP_CLEAR);

	int file = cap_set_proc(lowered) ? -EPERM : open_regular(root, path, O_NOFOLLOW);

	setfsuid(geteuid());
	setfsgid(getegid());
	cap_set_proc(own);
	cap_free(lowered);
	cap_free(own);
	return file;
}

/* Returns whether to try again another time. */
static bool ask_jvm(const struct sighting *seen, int root, const struct jit_state *state)
{
	pid_t child = fork_child();

	if (!child)
		exit_child(drop_privileges(state->uid, state->gid)
				   ?: jvm_write_perf_map(seen, root, state));

	int error = wait_for_child(child);

	return !error || error == -EAGAIN || error == -EINTR;
}

static int open_map(const struct sighting *seen, int root, const struct jit_state *state,
		    struct stat *status)
{
	autofree char *path = must_asprintf("/tmp/perf-%u.map", state->inner_pid);
	int64_t started =
		clock_read(CLOCK_REALTIME) - clock_read(CLOCK_BOOTTIME) + (int64_t)seen->start_time;
	autoclose int map = open_as(state->uid, state->gid, root, path);

	/* Another user's file, or an earlier process's with this PID, would give wrong names. */
	if (map < 0 || fstat(map, status) || (status->st_uid != state->uid && status->st_uid) ||
	    status->st_ctim.tv_sec * SECOND + status->st_ctim.tv_nsec < started - FILE_TIME_LAG)
		return -ENOENT;
	return take_fd(&map);
}

static uint64_t hash_before(int map, uint64_t offset)
{
	char tail[TAIL_BYTES] = "";
	size_t size = MIN(offset, sizeof(tail));

	return XXH3_64bits(tail, read_at(map, tail, size, (off_t)(offset - size)));
}

static int index_new_lines(const struct job_context *context, int map, const struct stat *status,
			   union map_job *job)
{
	static const struct parser parser = { .parse = parse_perf_map, .cpu_seconds = 10 };
	struct jit_state *state = &job->state;
	int64_t modified = status->st_mtim.tv_sec * SECOND + status->st_mtim.tv_nsec;
	uint64_t size = status->st_size;
	bool is_same_file = state->read_to && state->inode == status->st_ino;

	if (job->starts_over && is_same_file && size >= state->read_to &&
	    hash_before(map, state->read_to) == state->tail_hash) {
		size = state->read_to;
		modified = state->modified;
	} else if (is_same_file && state->modified == modified && state->read_to == size) {
		return -EALREADY;
	}
	/* Node appends to its map, but a JVM writes its map anew each time. */
	job->is_whole = !is_same_file || size <= state->read_to || jit_is_java(state) ||
			hash_before(map, state->read_to) != state->tail_hash;

	uint64_t wanted_start = job->is_whole ? 0 : state->read_to;
	uint64_t start = size - MIN(size - wanted_start, MAX_MAP_BYTES);
	autofree char *text = must_calloc(size - start, 1);
	size_t got = read_at(map, text, size - start, (off_t)start);
	char *first = start == wanted_start ? text : memchr(text, '\n', got);
	const char *last_newline = memrchr(text, '\n', got);

	if (!last_newline)
		return -EALREADY;

	int index = index_cache_bypass(&context->cache, &parser,
				       (struct input){ first, got - (first - text) });

	if (index < 0)
		return index;
	/* Entries that were skipped may have replaced those read before. */
	job->is_whole |= start != wanted_start;
	state->inode = status->st_ino;
	state->modified = modified;
	state->read_to = start + (last_newline + 1 - text);
	state->tail_hash = hash_before(map, state->read_to);
	return index;
}

static int read_map(const struct job_context *context, const struct sighting *seen,
		    union map_job *job)
{
	struct jit_state *state = &job->state;
	autoclose int root = open_process_root(seen->pid);
	bool is_alive = root >= 0 && sighted_process_is_alive(seen);
	struct stat status;

	if (is_alive && state->runtime == JIT_UNCHECKED)
		jit_process_inspect(seen, root, state);
	if (!is_alive) {
		/* A map outlives its process, but a container's /tmp cannot be reached any more. */
		close_at(&root);
		root = open_lasting_root(context->identify, seen->root);
		if (state->runtime == JIT_UNCHECKED || root < 0)
			return -ESRCH;
	}
	if (is_alive && job->asks_jvm && jit_is_java(state) && !state->refuses_attach)
		state->refuses_attach = !ask_jvm(seen, root, state);

	autoclose int map = open_map(seen, root, state, &status);

	state->has_map |= map >= 0;
	return map < 0 ? map : index_new_lines(context, map, &status, job);
}

int run_map_job(const struct job_context *context, const struct job_request *request,
		struct job_reply *reply)
{
	union map_job job = { request->data };
	int index = read_map(context, &request->sighting, &job);

	reply->data = job.data;
	return index;
}
