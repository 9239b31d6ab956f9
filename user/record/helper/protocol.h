/*
 * The recorder never opens a file that a profiled process controls. It sends a
 * request to the helper, which forks a job. The job opens what is needed, has a
 * confined child parse it, and replies with the descriptor of an index.
 */
#pragma once

#include "base/mem.h"
#include "bpf/abi/sampler.h"
#include "record/options.h"
#include "symbolizer/index/format.h"

enum job_kind {
	JOB_BINARY,
	JOB_VDSO,
	JOB_KERNEL,
	JOB_LIBRARIES, /* replies with a list of paths, one to a line */
	JOB_PERF_MAP,
	JOB_DEBUG_INFO,
	JOB_DEBUG_WATCH, /* appends to a list of JOB_DEBUG_INFO requests the stamp of each */
	JOB_IDENTITY,
	JOB_PROGRAM_LINK,
	JOB_COPY,
	JOB_KIND_COUNT,
};

enum jit_runtime {
	JIT_UNCHECKED,
	JIT_OTHER,
	JIT_NODE,
	JIT_JAVA,
	JIT_JAVA_WITHOUT_FRAMES,
};

/* What earlier jobs learnt of a JIT process and its perf map. */
struct jit_state {
	enum jit_runtime runtime;
	uint32_t uid, gid;
	uint32_t inner_pid; /* in its own PID namespace */
	bool refuses_attach;
	bool has_map;
	uint64_t inode, read_to, tail_hash;
	int64_t modified;
};

static inline bool jit_is_java(const struct jit_state *state)
{
	return state->runtime == JIT_JAVA || state->runtime == JIT_JAVA_WITHOUT_FRAMES;
}

struct job_request {
	enum job_kind kind;
	uint64_t key; /* of the object; 0 asks for the key of the file at `path` */
	struct sighting sighting;
	struct elf_links links;
	struct jit_state jit;
	uint64_t program, copy; /* keys */
	char command[COMM_SIZE];
	uint32_t list_length;
	bool ask_jvm;
	bool joins_parts; /* reads the perf map anew, as far as it has been read */
	char path[PATH_MAX];
};

struct job_reply {
	int error; /* -EINTR if the job or its parser was killed */
	uint64_t key;
	uint64_t debug_stamp; /* moves when a file comes or changes where a debug file could be */
	uint64_t copied_from;
	bool lacks_dwz;
	bool is_shared; /* the debug information holds in every root */
	bool is_whole;	/* the perf map's index replaces the earlier ones */
	struct jit_state jit;
};
