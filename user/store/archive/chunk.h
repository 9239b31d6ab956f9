/*
 * Reads an archive file into chunks. A chunk is a profile together with its metadata.
 *
 * Consecutive segments with the same ID become one chunk. So a minute's file gives one chunk,
 * whether it is open or finished, and a bundle gives one for each minute and event.
 */
#pragma once

#include "store/archive/catalog.h"
#include "store/format/segment.h"

struct chunk {
	struct metadata metadata;
	struct profile profile;
};

typedef VEC(struct chunk) chunk_vec;

void chunk_init(struct chunk *chunk);
void chunk_free(struct chunk *chunk);
void chunk_vec_free(chunk_vec *chunks);

/* Appends the chunk to a chunk_vec. It serves as the `take` of a request. */
void chunk_vec_take(void *chunks, struct chunk *chunk);

/* Moves the rows and vitals to a profile that has none. Afterwards only the metadata may be used.
 */
void chunk_move_rows(struct chunk *chunk, struct profile *to);

struct chunk_request {
	/* Returns the set of sections to decode, or 0 for only the metadata. NULL wants all. */
	unsigned (*wants)(const void *context, const struct metadata *metadata);
	const void *wants_context;
	/* Receives each chunk, and must free it. An unwanted chunk has an empty profile. */
	void (*take)(void *context, struct chunk *chunk);
	void *context;
	struct buf *bytes; /* If it is set, chunks_read() leaves the file's bytes there. */
};

/*
 * Passes each chunk of the file to the request. Returns 0 or a negative errno. On failure it sets
 * `problem` to a sentence, which the caller frees, and the chunks before the damage have been
 * passed on.
 *
 * A file that was finished or deleted since it was listed gives -ENOENT and no problem.
 */
int chunks_read(const struct archive_file *file, const struct chunk_request *request,
		char **problem);

/* Does the same with a file's bytes. */
enum segment_status chunks_decode(const struct chunk_request *request, struct cursor rest);

/* Reads only the first segment's metadata. Returns false if it cannot. Free it either way. */
bool chunk_peek(const char *path, struct metadata *metadata);
