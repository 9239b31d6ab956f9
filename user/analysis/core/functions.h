/*
 * Maps frames to numbered functions. Several frames can be one function: the lines of a Python
 * function are, and so is the same name in two files unless the caller wants those apart.
 */
#pragma once

#include "analysis/core/function_id.h"
#include "model/waits.h"

/* The name and the DSO are numbers for function_string(). */
struct function {
	uint32_t name, dso;
	uint32_t kind;
};

/* To make a table, set `profile` and the two options, and zero the rest. */
struct function_table {
	const struct profile *profile;
	bool by_dso; /* The same name in two files is two functions. */
	/*
	 * All unnamed code of a file is one function, because its addresses change with each build.
	 */
	bool joins_unnamed;
	struct dict strings, functions;
	u32_vec of_frame; /* Caches each frame's function number plus one. */
	u32_vec wait_roles;
};

void function_table_free(struct function_table *table);

/* This is the uncached part of function_of_frame(), which callers should use instead. */
uint32_t function_table_add(struct function_table *table, uint32_t frame, bool is_thread);

/* Returns the number of the frame's function. `is_thread` is true for a stack's first frame. */
static inline uint32_t function_of_frame(struct function_table *table, uint32_t frame,
					 bool is_thread)
{
	/* A thread and a function of the same name can share a frame, so each has two slots. */
	uint32_t *known = vec_grow_to(&table->of_frame, 2 * (size_t)frame + is_thread);

	if (!*known)
		*known = function_table_add(table, frame, is_thread) + 1;
	return *known - 1;
}

/* The same for a frame that the table has already seen, and not as a thread's name. */
static inline uint32_t function_of_known_frame(const struct function_table *table, uint32_t frame)
{
	return table->of_frame.at[2 * (size_t)frame] - 1;
}

/* Returns the number of the function at that depth of the stack, where 0 is the thread. */
static inline uint32_t function_of(struct function_table *table, struct stack stack, size_t depth)
{
	return function_of_frame(table, stack.frames[depth], !depth);
}

static inline const struct function *function_at(const struct function_table *table,
						 uint32_t number)
{
	return dict_key(&table->functions, number);
}

/* Returns the depth of the frame that a stack is the self time of. A wait's is the one that asked.
 */
static inline size_t function_self_depth(struct function_table *table, struct stack stack)
{
	size_t leaf = stack.depth - 1;

	return frame_kind_is_wait(function_at(table, function_of(table, stack, leaf))->kind)
		       ? waiting_function_depth(table->profile, stack, &table->wait_roles)
		       : leaf;
}

static inline const char *function_string(const struct function_table *table, uint32_t string)
{
	return dict_key(&table->strings, string);
}

/* Returns the "0x1a40]" of "[libfoo.so+0x1a40]", or NULL for a function that has a name. */
const char *function_name_offset(const char *name);

/*
 * Returns whether a name, a glob or a function's ID means this function. An ID with a DSO needs a
 * table that is `by_dso`.
 */
bool function_is_called(const struct function_table *table, uint32_t number, const char *wanted);
