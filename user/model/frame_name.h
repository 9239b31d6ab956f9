/*
 * The text of one frame in a folded stack: a name that is safe to show, and a suffix for its kind.
 * For example, the kernel's function schedule() is "schedule_[k]".
 */
#pragma once

#include "base/mem.h"

#define FRAME_NAME_SIZE 1100
#define INCOMPLETE_PREFIX "[incomplete:"
#define GUEST_FRAME "[guest]"
#define BLOCKED_PREFIX "[blocked: "
#define IDLE_PREFIX "[idle: "
#define UNSAMPLED_FRAME "[unsampled]"
#define GAP_FRAME "[gap]"

enum frame_kind {
	FRAME_USER,
	FRAME_KERNEL,
	FRAME_INLINED,
	FRAME_JIT,
	FRAME_INCOMPLETE, /* stands for the frames that the unwinder could not reach */
	FRAME_THREAD,	  /* the thread's name, which starts each line */
	FRAME_GUEST,	  /* a virtual machine's code, which the host cannot see into */
	/* The leaf of a waiting thread, which gives the reason. See model/waits.h. */
	FRAME_BLOCKED,
	FRAME_IDLE,
	FRAME_KIND_COUNT,
};

static inline bool frame_kind_is_wait(enum frame_kind kind)
{
	return kind == FRAME_BLOCKED || kind == FRAME_IDLE;
}

/*
 * Writes the frame's text to `out` and returns its length. The name may come from any program, so
 * it is changed where it could pass for several frames or for another kind. A long name is cut.
 */
size_t frame_name_make(char out[FRAME_NAME_SIZE], const char *name, enum frame_kind kind);

/*
 * Returns the kind of a frame, and sets `name_length` to its length without the suffix. Do not pass
 * the first frame of a stack, which is the thread's name.
 */
enum frame_kind frame_name_kind(const char *text, size_t *name_length);

/* Returns the kind as one word, such as "kernel". */
const char *frame_kind_word(enum frame_kind kind);
