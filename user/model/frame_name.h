/* The text of one frame in a folded line: a safe name, and a suffix for its kind. */
#pragma once

#include "base/mem.h"

#define FRAME_NAME_SIZE 1100
#define INCOMPLETE_PREFIX "[incomplete:"
#define GUEST_FRAME "[guest]"
#define GAP_FRAME "[gap]"

enum frame_kind {
	FRAME_USER,
	FRAME_KERNEL,
	FRAME_INLINED,
	FRAME_JIT,
	FRAME_INCOMPLETE, /* stands for the frames that the unwinder could not reach */
	FRAME_THREAD,	  /* the thread's name, which starts each line */
	FRAME_GUEST,	  /* a virtual machine's code, which the host cannot see into */
	FRAME_KIND_COUNT,
};

/* Makes any name one frame, of this kind and no other. Long names are cut. */
size_t frame_name_make(char out[FRAME_NAME_SIZE], const char *name, enum frame_kind kind);

/* The kind of a frame that is not first in its line, and its length without the suffix. */
enum frame_kind frame_name_kind(const char *text, size_t *name_length);

const char *frame_kind_word(enum frame_kind kind);
