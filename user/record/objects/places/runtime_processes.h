/*
 * The processes in which a runtime with a reader was looked for. Where one was found, this tells
 * BPF of its layout, and keeps the process's memory open for as long as it lives.
 */
#pragma once

#include "record/helper/helper.h"
#include "record/kernel/sampler.h"
#include "record/objects/core/runtime.h"

#define MEMORY_REFUSED                                                                        \
	"flamelog may not read the memory of this process, where a runtime keeps its names. " \
	"That takes CAP_SYS_PTRACE, and kernel.yama.ptrace_scope below 3."

struct watched_process {
	uint64_t key;
	struct sighting sighting;
	const struct runtime_reader *reader; /* NULL unless BPF has been told of it */
	struct discovery *found;	     /* NULL until a runtime is found */
	char *trouble;			     /* a sentence on why its stacks are not read */
	int memory, result;		     /* descriptors; `result` is open during a look */
	unsigned looks, was_found_dead;
	int64_t look_again_at;
	int64_t shunned_until; /* it has stalled the reader */
};

struct runtime_processes {
	const struct runtime *const *runtimes;
	struct helper *helper;
	struct sampler *sampler;
	struct idmap all;
};

void runtime_processes_sighted(struct runtime_processes *processes, uint64_t key,
			       const struct sighting *sighting);

static inline struct watched_process *
runtime_processes_get(const struct runtime_processes *processes, uint64_t key)
{
	return idmap_get(&processes->all, key);
}

/* Forgets those that have ended, and has BPF announce those again that deserve another look. */
void runtime_processes_sweep(struct runtime_processes *processes);
void runtime_processes_free(struct runtime_processes *processes);
