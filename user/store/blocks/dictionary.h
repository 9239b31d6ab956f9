/*
 * The names and stacks that a block's tables refer to by number. The stacks are a tree of frames,
 * so a common start is stored once. Frames have no build IDs here, and thus merge across builds.
 */
#pragma once

#include "base/cursor.h"
#include "base/idmap.h"
#include "model/profile_map.h"

/* Takes its entries from the profile that dictionary_writer_init() was given, and must not move. */
struct dictionary_writer {
	struct profile names;
	struct profile_map map;
	struct dict nodes;
	u32_vec of_frame, of_stack; /* numbers here, plus one */
	uint32_t stack_count;
	struct buf branches, lengths, frames;
};

void dictionary_writer_init(struct dictionary_writer *writer, const struct profile *from);
void dictionary_writer_free(struct dictionary_writer *writer);

/* These return the number in the dictionary. A series is a task's cgroup, owner and program. */
uint32_t dictionary_add_stack(struct dictionary_writer *writer, uint32_t number);
uint32_t dictionary_add_series(struct dictionary_writer *writer, const struct task *task);

void dictionary_encode(const struct dictionary_writer *writer, struct buf *out);

/* A frame of the tree. Node 0 is above the roots, and a parent comes before its children. */
struct stack_node {
	uint32_t parent, frame;
};

struct block_dictionary {
	struct profile names; /* its tasks are the series, and it has no stacks */
	VEC(struct stack_node) nodes;
	u32_vec leaves; /* each stack's node */
	/* Most stacks are in the next block too, and are recognized there by a hash. */
	u64_vec frame_prints, stack_prints;

	struct profile_map map;
	u32_vec copies, scratch;
};

/* Returns false if it is damaged. Free the dictionary either way. */
bool dictionary_decode(struct cursor from, struct block_dictionary *dictionary);
void block_dictionary_free(struct block_dictionary *dictionary);

/* A profile that takes the stacks of many dictionaries. Start `known` empty, and free it. */
struct stack_taker {
	struct profile *profile;
	struct idmap known;
};

/* These copy an entry to the taker, which must always be the same, and return its number there. */
uint32_t dictionary_copy_stack(struct block_dictionary *dictionary, uint32_t stack,
			       struct stack_taker *to);
struct task dictionary_copy_task(struct block_dictionary *dictionary, struct task task,
				 struct stack_taker *to);
