/* What /proc tells of a process that runs JIT code. Its arguments are looked at, never kept. */
#pragma once

#include "record/helper/protocol.h"

/* Whether the PID still belongs to the process that was sighted. */
bool jit_process_is_alive(const struct sighting *seen);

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
