/* What /proc tells of a process that runs JIT code. Its arguments are looked at, never kept. */
#pragma once

#include "record/helper/protocol.h"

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

/* A number from /proc/PID/status: the last on the line that starts with `field`. */
uint64_t jit_process_status(uint32_t pid, const char *field, int base);

/* Fills in the runtime, the owner and the inner PID. */
void jit_process_inspect(const struct sighting *seen, int root, struct jit_state *state);

/*
 * Has a JVM write its perf map, as `jcmd PID Compiler.perfmap` does. Call it as the
 * JVM's user, with `root` as its root. -EAGAIN means that a later try may work.
 */
int jvm_write_perf_map(const struct sighting *seen, int root, const struct jit_state *state);

/* What the process lacks for whole, named stacks, or NULL. */
const char *jit_advice(const struct jit_state *state);

/* The same for a process that has not been sampled. NULL unless it is Java or Node. */
const char *jit_advice_on_process(uint32_t pid);
