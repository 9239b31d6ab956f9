/* What a function without CFI has done to its frame so far, and how an instruction changes that. */
#pragma once

#include <capstone/capstone.h>

#include "symbolizer/index/builder.h"

/* A register that was overwritten before it was saved. */
#define NOT_RECOVERABLE (-1)

/* Distances are in bytes below the CFA, and 0 where they are not known or do not apply. */
struct frame_state {
	int32_t stack_pointer;
	int32_t frame_pointer; /* where that register points */
	int32_t saved[UNWIND_SAVED_COUNT];
	uint32_t is_root; /* the start of a program or a thread, which has no caller */
};

struct frame_state frame_at_entry(bool is_arm64);

/* Applies an instruction other than a return. False if no rule could describe the result. */
bool frame_step_x86(struct frame_state *state, csh disassembler, const cs_insn *instruction);
bool frame_step_arm64(struct frame_state *state, csh disassembler, const cs_insn *instruction);

/* Whether one rule can serve both. */
bool frames_agree(const struct frame_state *one, const struct frame_state *other);

struct unwind_rule frame_rule(const struct frame_state *state, bool is_arm64);
