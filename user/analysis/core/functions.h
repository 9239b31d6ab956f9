/* Frames as the functions that people ask about: a name, a kind, and the file that it is in. */
#pragma once

#include "model/profile.h"

/* The name and the DSO are strings of the table's own. */
struct function {
	uint32_t name, dso;
	uint32_t kind;
};

struct function_table {
	const struct profile *profile;
	bool by_dso;	    /* whether the same name in two files is two functions */
	bool joins_unnamed; /* a file's functions without names are one, since builds move them */
	struct dict strings, functions;
	u32_vec of_frame; /* plus one */
};

void function_table_free(struct function_table *table);

uint32_t function_table_add(struct function_table *table, uint32_t frame, bool is_thread);

/* The lines of one Python function are one function. */
static inline uint32_t function_of_frame(struct function_table *table, uint32_t frame,
					 bool is_thread)
{
	/* A thread and a function of the same name may be the same frame. */
	uint32_t *known = vec_grow_to(&table->of_frame, 2 * (size_t)frame + is_thread);

	if (!*known)
		*known = function_table_add(table, frame, is_thread) + 1;
	return *known - 1;
}

/* For a frame that is no thread's, and that the table has seen. */
static inline uint32_t function_of_known_frame(const struct function_table *table, uint32_t frame)
{
	return table->of_frame.at[2 * (size_t)frame] - 1;
}

static inline uint32_t function_of(struct function_table *table, struct stack stack, size_t depth)
{
	return function_of_frame(table, stack.frames[depth], !depth);
}

static inline const struct function *function_at(const struct function_table *table,
						 uint32_t number)
{
	return dict_key(&table->functions, number);
}

static inline const char *function_string(const struct function_table *table, uint32_t string)
{
	return dict_key(&table->strings, string);
}

/* The "0x1a40]" of "[libfoo.so+0x1a40]", or NULL for a function that has a name. */
const char *function_name_offset(const char *name);

/* Whether a name or glob that a user typed means this function. */
bool function_is_called(const struct function_table *table, uint32_t number, const char *wanted);
