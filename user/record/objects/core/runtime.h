/*
 * What the recorder needs from a language runtime, in the order in which it asks. Each runtime has
 * a folder in user/record/runtimes, and a row in bpf/abi/runtimes.h. It leaves out the functions
 * that it has no use for.
 */
#pragma once

#include "bpf/abi/script_code.h"
#include "record/helper/jobs.h"
#include "record/objects/core/object.h"

struct objects;

/* A function of an interpreter, as its BPF program has sent it. See bpf/abi/script_code.h. */
struct script_code {
	struct cursor parts[SCRIPT_PART_COUNT];
	unsigned form;
	int first_line;
};

/* What a native function is to an interpreter. */
enum loop_part {
	LOOP_NONE,
	LOOP_ENTRY, /* it has a frame for each call of the interpreter, with a script below */
	LOOP_BODY,  /* it runs instructions for the entry, so the script's frames take its place */
};

struct runtime {
	const char *title;    /* such as "Java" */
	const char *releases; /* that it supports, such as "3.1 to 4.0" */
	/* Patterns for the usual names of its programs, between "|". */
	const char *programs;

	/*
	 * Detect. Sees every new binary, in the confined parser. For one of its own files, it fills
	 * in builder->header.runtime. It may also add rules for code that no CFI describes.
	 */
	void (*detect)(const struct elf_file *file, struct builder *builder);
	/* Indexes its own compiled code, in a file that is not ELF. False for any other file. */
	bool (*index_other_format)(struct cursor file, struct builder *builder);

	/* Attach to a process that runs code outside any file. False leaves it to the next row. */
	bool (*attach_process)(struct objects *objects, uint64_t key, const struct sighting *seen);
	/* Runs its requests of kind JOB_RUNTIME, which may open what a process controls. */
	job_function *run_job;

	/* Name the frames: either the reader looks them up in the process's memory, */
	const struct runtime_reader *reader;
	/* or BPF has sent their code, */
	void (*name_script)(const struct script_code *code, struct buf *function, struct buf *file);
	/* or they belong to an object that `attach_process` has added. */
	struct object_type code;

	/* The line at a frame's offset in a script, or 0. Without this the offset is the line. */
	int64_t (*line_at)(const struct script_code *code, uint64_t offset);
	enum loop_part (*part_of_loop)(const char *function);
	/* Its loop also calls itself without a new script frame. */
	bool has_spare_loops;

	/* For `doctor`, if no reader serves the process: what keeps its stacks from being whole. */
	const char *(*advise_on_process)(uint32_t pid);
};

/* Whether the file is named like one of its programs, or like the library of one. */
bool runtime_has_usual_name(const struct runtime *runtime, const char *path);

/* Returns a sentence on a release that is not supported. The caller frees it. */
char *describe_unsupported(const struct runtime *runtime, const char *version, const char *lacking);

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
