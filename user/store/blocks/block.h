/*
 * A block is a file that holds sums of minutes, so that a reader need not decode those. It lies in
 * its day's folder and never changes. It begins with an index, which names the minutes that it
 * covers and lists its parts. Each part is compressed and checked by itself.
 */
#pragma once

#include <sys/stat.h>

#include "model/metadata.h"
#include "store/archive/catalog.h"

/*
 * Raise it with any change to what a block holds. Older blocks are then made again, but for the
 * thinned ones. Those are stored data, which every later release must read.
 */
#define BLOCK_VERSION 1
#define BLOCK_TAG "FLOGBLCK" /* the first bytes of every block */

struct covered_file {
	char *name; /* within the day's folder */
	int64_t minute, modified;
	uint64_t size;
	char id[METADATA_ID_LENGTH];
	/* False for a file that is damaged, misnamed or a copy. Readers go to the file itself. */
	bool is_summed;
	bool is_notable; /* something stood out near it, so it is thinned last */
};

struct block_part {
	unsigned kind;
	struct time_span span;
	uint64_t offset, size, checksum;
};

struct block {
	char *path;
	struct time_span span;
	bool is_thinned;
	struct stat status;
	uint64_t checksum; /* of the index */
	VEC(struct covered_file) files;
	VEC(struct block_part) parts;
};

/*
 * Reads the index of the span's block in the folder `day`, thinned or not. Returns 0 or a negative
 * errno: -EBADMSG if it is damaged, and -EPROTO if it is of another version. Close the block either
 * way.
 */
int block_open(const char *day, struct time_span span, struct block *block);
void block_close(struct block *block);

/* Returns NULL if the block has no such part. */
const struct block_part *block_find_part(const struct block *block, unsigned kind,
					 struct time_span span);

/*
 * Appends the part's content to `out`, or only checks it if that is NULL. Returns 0, -EBADMSG if it
 * is damaged or missing, or -ESTALE if the block has been replaced or deleted since it was opened.
 */
int block_read_part(const struct block *block, const struct block_part *part, struct buf *out);

/* Reads every part. Returns what block_read_part() does. */
int block_check(const struct block *block);

/* Describes a minute's file, all but its ID. Returns false if it is gone. */
bool covered_file_describe(const struct archive_file *file, struct covered_file *covered,
			   struct stat *status);

/* Returns whether a file of the covered one's name still has its content. */
bool covered_file_is(const struct covered_file *covered, const struct archive_file *file);

/* To start one, set the block's span and zero the rest. */
struct block_writer {
	struct block block;
	struct buf body;
};

/* Notes a file that the block is made from. Only those who may read them all may read the block. */
void block_writer_restrict(struct block_writer *writer, const struct stat *source);
void block_writer_add_part(struct block_writer *writer, unsigned kind, struct time_span span,
			   const struct buf *content);

/* Writes the block, syncs it and moves it into place. Returns 0 or a negative errno. */
int block_writer_save(struct block_writer *writer, const char *day);
void block_writer_free(struct block_writer *writer);
