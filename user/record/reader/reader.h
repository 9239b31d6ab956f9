/*
 * What a runtime gives the reader, which looks its names up in a process's memory. The reader runs
 * confined, in processes of the helper. So a target can neither attack the recorder through these
 * functions, nor stall it by holding its own memory locked.
 */
#pragma once

#include "base/idmap.h"
#include "bpf/abi/places.h"
#include "record/reader/image.h"

#define READER_LAYOUT_WORDS 96
#define MAX_PLACE_FRAMES 64
#define MAX_PLACE_TEXT 1024

enum discovery_status {
	FOUND_NOTHING,
	FOUND_STARTING, /* a later look will tell more */
	FOUND_UNSUPPORTED,
	FOUND_READY,
};

/* What a look at a process has found. */
struct discovery {
	enum discovery_status status;
	char version[48]; /* for people; it is the process's own text */
	char lacking[80]; /* what is not understood of an unsupported version */
	struct runtime_process for_bpf;
	uint64_t layout[READER_LAYOUT_WORDS]; /* for the runtime's `describe` */
};

/* Lists that take long to make, such as where a script's lines begin. A zeroed struct has none. */
struct memo {
	struct idmap lists;
	size_t bytes;
};

void memo_free(struct memo *memo);

/* One place to describe. */
struct inquiry {
	struct target_memory *memory;
	uint64_t process;
	const void *layout;
	const void *question;
	struct memo *memo;
};

/* Returns the process's list with that key, or NULL. It lasts until another is remembered. */
u32_vec *inquiry_recall(const struct inquiry *inquiry, uint64_t key);
/* Takes over a list whose key is new, and returns it. */
u32_vec *inquiry_remember(const struct inquiry *inquiry, uint64_t key, u32_vec list);

/* The frames of a place, innermost first. */
struct description {
	struct buf bytes; /* for each, its line as LEB128, then its function and file with NULs */
	size_t frame_count;
};

/* `file` may be "", and `line` 0. Long text is cut, and frames past the limit become a gap. */
void description_add(struct description *description, const char *function, const char *file,
		     uint32_t line);
/* Stands for frames that may be missing. Its function is "". */
void description_add_gap(struct description *description);

struct runtime_reader {
	/* The name of a symbol that only this runtime's program or library exports. */
	const char *telltale;

	/* Fills in all of the discovery but its status, and the runtime's number. */
	enum discovery_status (*discover)(const struct image *image, struct discovery *found);
	/* False unless the memory still holds what BPF saw. */
	bool (*describe)(const struct inquiry *inquiry, struct description *description);
	/*
	 * Asked on fresh memory after `describe`, since things may have been freed meanwhile.
	 * Without it the place is described twice, and both descriptions must agree.
	 */
	bool (*still_holds)(const struct inquiry *inquiry);
};

/* Returns the reader of the runtime with that number, or NULL. */
typedef const struct runtime_reader *reader_finder(uint32_t runtime);
