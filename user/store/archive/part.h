/* Reads a file as parts: runs of segments that have one ID. */
#pragma once

#include "store/archive/catalog.h"
#include "store/format/segment.h"
#include "store/format/stack_list.h"

struct part {
	struct summary summary;
	struct profile profile;
	struct buf ids;		  /* of the files that it holds, one after another */
	struct stack_list listed; /* a loaded rollup has these in place of its profile's stacks */
};

typedef VEC(struct part) part_vec;

void part_init(struct part *part);
void part_free(struct part *part);
void part_vec_free(part_vec *parts);

/* Gives the rows and vitals to a profile that has none. The part can then only be freed. */
void part_move_rows(struct part *part, struct profile *to, struct idmap *known_stacks);

struct part_request {
	/* The segment's parts to read, or 0 for none. */
	unsigned (*wants)(const void *context, const struct summary *summary);
	const void *wants_context;
	/* It owns the part. One that was not wanted has only its summary. */
	void (*take)(void *context, struct part *part);
	void *context;
};

/*
 * Returns -ENOENT, and no problem, for a file that has been finished or deleted
 * since it was listed. `problem` is a sentence, which the caller frees.
 */
int parts_read(const struct archive_file *file, const struct part_request *request, char **problem);

/* The summary of the file's first segment. Free it either way. */
bool part_peek(const char *path, struct summary *summary);
