/* Reads a file as parts: runs of segments that have one ID. */
#pragma once

#include "store/archive/catalog.h"
#include "store/format/segment.h"
#include "store/format/stack_list.h"

struct chunk {
	struct metadata metadata;
	struct profile profile;
	struct buf ids;		  /* of the files that it holds, one after another */
	struct stack_list listed; /* a loaded rollup has these in place of its profile's stacks */
};

typedef VEC(struct chunk) chunk_vec;

void chunk_init(struct chunk *chunk);
void chunk_free(struct chunk *chunk);
void chunk_vec_free(chunk_vec *chunks);

/* Gives the rows and vitals to a profile that has none. The part can then only be freed. */
void chunk_move_rows(struct chunk *chunk, struct profile *to, struct idmap *known_stacks);

struct chunk_request {
	/* The segment's parts to read, or 0 for none. */
	unsigned (*wants)(const void *context, const struct metadata *metadata);
	const void *wants_context;
	/* It owns the part. One that was not wanted has only its metadata. */
	void (*take)(void *context, struct chunk *chunk);
	void *context;
};

/*
 * Returns -ENOENT, and no problem, for a file that has been finished or deleted
 * since it was listed. `problem` is a sentence, which the caller frees.
 */
int chunks_read(const struct archive_file *file, const struct chunk_request *request,
		char **problem);

/* The metadata of the file's first segment. Free it either way. */
bool chunk_peek(const char *path, struct metadata *metadata);
