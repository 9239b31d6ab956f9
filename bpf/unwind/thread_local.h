/*
 * Finds a thread-local variable without knowing how its file was linked. Those of a program and of
 * the libraries that it starts with lie next to the thread pointer. The caller tries each word
 * there, nearest first, and knows its own by what that points at.
 */
#pragma once

#include "bpf/unwind/walk.h"

#define THREAD_LOCAL_WORDS 512

struct thread_local_search {
	__u64 thread_pointer;
	__u32 distance; /* in words, of the last one that was tried */
	__u32 last_found;
};

static __always_inline void begin_thread_local_search(struct thread_local_search *search)
{
	search->thread_pointer = TASK_FIELD(typed_task(), THREAD_POINTER);
}

/* The word to try at this step, or 0 if it is no pointer. */
static __always_inline __u64 next_thread_local(struct thread_local_search *search, __u32 step)
{
	search->distance = step ?: search->last_found;

	__u64 offset = 8ULL * search->distance;
	__u64 word = read_user_word(search->thread_pointer + (UNWIND_ARM64 ? offset : -offset));

	return word < SMALLEST_PAGE || word % 8 || word >> 48 ? 0 : word;
}

/* The next search on this CPU tries the same place first. */
static __always_inline void found_thread_local(struct thread_local_search *search)
{
	search->last_found = search->distance;
}
