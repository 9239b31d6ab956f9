/*
 * What the recorder needs from a language runtime, in the order in which it asks. Each runtime has
 * a folder in user/record/runtimes, and a row in bpf/abi/runtimes.h. It leaves out the functions
 * that it has no use for.
 */
#pragma once

#include "record/helper/jobs.h"
#include "record/objects/object.h"

struct objects;

struct runtime {
	/*
	 * Detect. Sees every new binary, in the confined parser. For one of its own files, it fills
	 * in builder->header.runtime. It may also add rules for code that no CFI describes.
	 */
	index_detector *detect;

	/* Attach to a detected file: writes what BPF needs. False if it is not supported. */
	bool (*attach_file)(const struct index_runtime *detected, void *data);
	/* Attach to a process that runs code outside any file. False leaves it to the next row. */
	bool (*attach_process)(struct objects *objects, uint64_t key, const struct sighting *seen);
	/* Runs its requests of kind JOB_RUNTIME, which may open what a process controls. */
	job_function *run_job;

	/* Take an event that its BPF program sent, and add the object that the event describes. */
	void (*take_event)(struct objects *objects, const struct event_header *event);

	/* Or have the reader look names up in the process's memory. See bpf/abi/places.h. */
	const struct runtime_reader *reader;

	/* Name a frame: the type of the objects that it adds. */
	struct object_type code;
	/* Whether a native function is its interpreter's loop, and so must have a script below. */
	bool (*runs_script)(const char *function);

	/* Advise. Each returns a sentence on what keeps stacks from being whole, or NULL. */
	const char *(*advise_on_file)(const struct index_runtime *detected);
	const char *(*advise_on_process)(uint32_t pid); /* for `doctor`, if no reader serves it */
};

/* Loops over a list that ends in NULL, such as `all_runtimes`. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `runtime` is a name to declare */
#define runtime_each(runtime, list) \
	for (const struct runtime *const *row_ = (list), *runtime; (runtime = *row_); row_++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* The runtime with that number in the list, or NULL. The number may come from a parser. */
static inline const struct runtime *runtime_by_id(const struct runtime *const *list, uint32_t id)
{
	return id > RUNTIME_NATIVE && id < RUNTIME_COUNT ? list[id - 1] : NULL;
}
