/*
 * V8's program. It follows the frame pointers of JavaScript, WebAssembly and the built-ins, up to
 * the next native frame. Built-ins that have no frame yet are left to the native unwinder, for
 * which user/record/runtimes/v8/builtins.c makes their rules.
 */
#pragma once

#include "bpf/runtimes/v8/frames.h"
#include "bpf/unwind/rules.h"
#include "bpf/unwind/runtime_kinds.h"

#define V8_MAX_FRAME_SIZE (1 << 20)
#define V8_MAX_MARKER 128
#define V8_RETURN_REGISTER 10
#define V8_SEARCHED_WORDS 24

static __always_inline enum stack_end v8_add_place(struct walk *walk)
{
	return add_frame(walk, OBJECT_PLACE, announce_place()) ? STACK_GOES_ON : STACK_TOO_DEEP;
}

/* Moves to the caller of the frame that the frame pointer points at. */
static __always_inline enum stack_end v8_leave_frame(struct walk *walk)
{
	__u64 fp = walk->registers.value[REGISTER_FP];

	return_to(walk, stack_word(walk, fp + 8), fp + 16, stack_word(walk, fp));
	return STACK_GOES_ON;
}

static __always_inline bool v8_has_frame_pointer(const struct walk *walk)
{
	__u64 fp = walk->registers.value[REGISTER_FP];

	return fp - walk->registers.value[REGISTER_SP] < V8_MAX_FRAME_SIZE && fp % 8 == 0;
}

#if UNWIND_ARM64
#define V8_LIVE_FUNCTION(walk) (walk)->saved.x[1]
#else
#define V8_LIVE_FUNCTION(walk) (walk)->saved.rdi
#endif

/* Steps over compiled code whose frame is not there, or does not yet say whose it is. */
__noinline enum stack_end v8_step_frameless(__u64 function, __u64 caller_pc, __u64 caller_sp,
					    __u64 caller_fp)
{
	struct v8_question *question = v8_question();
	struct v8_walk *v8 = v8_walk();
	struct walk *walk = this_walk();

	if (!question || !v8 || !walk)
		return STACK_JIT;
	v8_ask(V8_FRAMELESS);
	v8_ask_of_code(walk->registers.pc, false);
	if (stack_word(walk, caller_fp - V8_CONTEXT) == v8->vm.wasm_marker)
		question->owner = stack_word(walk, caller_fp - V8_FUNCTION);
	else
		v8_ask_of_function(function);
	return_to(walk, caller_pc, caller_sp, caller_fp);
	/* If nothing says whose code it is, the few instructions count for the caller. */
	return question->owner ? v8_add_place(walk) : STACK_GOES_ON;
}

/* Returns STACK_MEETS_RUNTIME, and changes nothing, if the frame is whole. */
__noinline enum stack_end v8_step_partial(void)
{
	struct v8_walk *v8 = v8_walk();
	struct walk *walk = this_walk();

	if (!v8 || !walk)
		return STACK_JIT;

	const __u64 *value = walk->registers.value;
	__u64 sp = value[REGISTER_SP], fp = value[REGISTER_FP];

	if (fp - sp < V8_FUNCTION && stack_word(walk, fp) > fp)
		return v8_step_frameless(V8_LIVE_FUNCTION(walk), stack_word(walk, fp + 8), fp + 16,
					 stack_word(walk, fp));
	/* The code may end just before a page that is not mapped. */
	if (read_user(v8->code, sizeof(v8->code), (void *)(walk->registers.pc - V8_BEHIND)))
		return STACK_MEETS_RUNTIME;

	enum v8_frame_state position = walk->registers.interrupted	  ? v8_frame_state(v8->code)
				       : v8_has_called_prologue(v8->code) ? V8_NO_FRAME
									  : V8_IN_FRAME;
	__u64 pushed = position == V8_FRAME_PUSHED ? 8 : 0;
	__u64 caller = UNWIND_ARM64 ? value[DWARF_ARM64_LR] & CODE_ADDRESS_MASK
				    : stack_word(walk, sp + pushed);

	if (position == V8_FRAME_LEFT && v8_is_dropping_arguments(v8->code))
		caller = value[V8_RETURN_REGISTER];
	if (position == V8_IN_FRAME || !is_return_address(caller))
		return STACK_MEETS_RUNTIME;

	/* A frame that has just been left is still there, below the stack pointer. */
	__u64 function = position == V8_FRAME_LEFT
				 ? read_user_word(sp - (UNWIND_ARM64 ? 16 : 8) - V8_FUNCTION)
				 : V8_LIVE_FUNCTION(walk);

	return v8_step_frameless(function, caller, sp + (UNWIND_ARM64 ? 2 * pushed : pushed + 8),
				 fp);
}

/* Steps over a frame of code that V8 has compiled in this process. */
__noinline enum stack_end v8_step_compiled(void)
{
	struct v8_question *question = v8_question();
	struct v8_walk *v8 = v8_walk();
	struct walk *walk = this_walk();

	if (!question || !v8 || !walk || !v8_has_frame_pointer(walk))
		return STACK_JIT;

	__u64 fp = walk->registers.value[REGISTER_FP], marker = stack_word(walk, fp - V8_CONTEXT);
	__u64 owner = stack_word(walk, fp - V8_FUNCTION);
	bool is_return_address = !walk->registers.interrupted;

	v8_ask(V8_COMPILED);
	if (marker == v8->vm.regexp_marker && marker) {
		question->kind = V8_REGEXP;
	} else {
		if (marker == v8->vm.wasm_marker) {
			question->kind = V8_WASM;
			question->owner = owner;
		} else if (!(marker & V8_TAG) || !v8_ask_of_function(owner)) {
			question->kind = V8_STUB;
			question->owner = marker < V8_MAX_MARKER ? marker : 0;
		}
		v8_ask_of_code(walk->registers.pc, is_return_address);
	}
	return v8_add_place(walk) == STACK_GOES_ON ? v8_leave_frame(walk) : STACK_TOO_DEEP;
}

/* Stops at the first word that looks like a return address. */
LOOP_STEP(v8_try_slot)
{
	struct v8_walk *v8 = v8_walk();
	struct walk *walk = this_walk();

	if (!v8 || !walk)
		return 1;

	__u64 word = stack_word(walk, v8->slot) & CODE_ADDRESS_MASK;

	if (v8->slot >= walk->registers.value[REGISTER_FP] || follows_call(word))
		return 1;
	v8->slot += 8;
	return 0;
}

/*
 * Some built-ins move their return address about, and keep no frame. The frame at the frame pointer
 * is then their caller's. This returns where they were called from, or 0.
 */
static __always_inline __u64 v8_find_call(struct v8_walk *v8, struct walk *walk)
{
	__u64 sp = walk->registers.value[REGISTER_SP];

	if (UNWIND_ARM64)
		return walk->registers.value[DWARF_ARM64_LR] & CODE_ADDRESS_MASK;
	v8->slot = sp;
	LOOP(V8_SEARCHED_WORDS, V8_SEARCHED_WORDS, v8_try_slot, NULL);
	return v8->slot < walk->registers.value[REGISTER_FP] &&
			       v8->slot - sp < 8ULL * V8_SEARCHED_WORDS
		       ? stack_word(walk, v8->slot)
		       : 0;
}

static __always_inline bool v8_is_copy_of_builtins(const struct v8_walk *v8,
						   const struct code_mapping *code)
{
	return code->size >= V8_MIN_BUILTINS_SIZE &&
	       v8->vm.builtins_room - code->size < V8_MIN_BUILTINS_SIZE / 2;
}

/* Steps over a frame of a built-in. The interpreter is one, and runs the function in its frame. */
__noinline enum stack_end v8_step_builtin(__u64 object, __u64 offset)
{
	struct v8_question *question = v8_question();
	struct v8_walk *v8 = v8_walk();
	struct walk *walk = this_walk();

	if (!question || !v8 || !walk)
		return STACK_JIT;

	__u64 fp = walk->registers.value[REGISTER_FP],
	      size = fp - walk->registers.value[REGISTER_SP];
	bool is_sure = walk->registers.interrupted
			       ? walk->rule.cfa_offset == V8_FRAME_IS_MADE
			       : walk->rule.cfa_offset != V8_CALLS_WITHOUT_FRAME;

	v8_ask(V8_INTERPRETED);

	bool runs_script = v8_has_frame_pointer(walk) && size >= V8_FUNCTION &&
			   (stack_word(walk, fp - V8_CONTEXT) & V8_TAG) &&
			   v8_ask_of_function(stack_word(walk, fp - V8_FUNCTION));

	if ((!runs_script || !is_sure) && !add_frame(walk, object, offset))
		return STACK_TOO_DEEP;
	if (!v8_has_frame_pointer(walk))
		return STACK_JIT;
	if (!runs_script) {
		if (!is_sure && size >= V8_FUNCTION)
			add_frame(walk, OBJECT_GAP, 0);
		return v8_leave_frame(walk);
	}

	__u64 call = is_sure ? 0 : v8_find_call(v8, walk);

	if (call && find_code(call - 1) && walk->code.is_jit &&
	    !v8_is_copy_of_builtins(v8, &walk->code)) {
		return_to(walk, call, UNWIND_ARM64 ? fp - size : v8->slot + 8, fp);
		return STACK_GOES_ON;
	}
	if (size >= V8_BYTECODE_OFFSET) {
		question->kind = is_sure ? V8_INTERPRETED : V8_UNPLACED;
		v8_ask_of_bytecode(question, walk, fp);
	}
	return v8_add_place(walk) == STACK_GOES_ON ? v8_leave_frame(walk) : STACK_TOO_DEEP;
}

/*
 * An isolate that is far from the built-ins maps them once more. Where it cannot, as on overlayfs,
 * it copies them. This moves a pc in such a copy to the original.
 */
static __always_inline bool v8_go_to_original(const struct v8_walk *v8, struct walk *walk)
{
	__u64 pc = walk->registers.pc;
	__u64 original = v8->vm.builtins_end - (walk->code.start + walk->code.size - pc);

	if (!v8_is_copy_of_builtins(v8, &walk->code) ||
	    read_user_word(pc & ~7ULL) != read_user_word(original & ~7ULL))
		return false;
	walk->registers.pc = original;
	return true;
}

/* The reader needs a table of the binary whose address only the binary's index has. */
static __always_inline void v8_note_bytecode_sizes(struct v8_walk *v8, struct walk *walk)
{
	struct runtime_process *process = find_runtime_process(v8->process);
	const struct file_info *file = find_code(v8->vm.builtins_end - 1) && !walk->code.is_jit
					       ? find_file(walk->code.object)
					       : NULL;

	if (process && file && file->table.runtime == RUNTIME_V8)
		((struct v8_vm *)process->data)->bytecode_sizes = v8->vm.bytecode_sizes =
			runtime_state_address(walk, file);
}

/* Returns STACK_MEETS_RUNTIME at a frame that is not V8's. */
static __always_inline enum stack_end v8_step(struct v8_walk *v8, struct walk *walk)
{
	__u64 address = walk->registers.pc - !walk->registers.interrupted;

	if (address - walk->code.start >= walk->code.size && !find_code(address))
		return STACK_JIT;
	if (!walk->code.is_jit) {
		__u64 offset = address - walk->code.base;

		/*
		 * A built-in that has called a script has a frame, since the collector must walk
		 * it. So these stacks need not wait for the binary's table, which takes long to
		 * make.
		 */
		bool has_frame =
			find_rule(offset)
				? walk->runtime == RUNTIME_V8 && walk->rule.kind == UNWIND_JIT_FRAME
				: !walk->registers.interrupted &&
					  v8->vm.builtins_end - address < v8->vm.builtins_room;

		return has_frame ? v8_step_builtin(walk->code.object, offset) : STACK_MEETS_RUNTIME;
	}
	if (v8_go_to_original(v8, walk))
		return STACK_GOES_ON;

	/* Baseline code has a built-in make its frame, so that one's caller may have none yet. */
	bool may_be_partial = walk->registers.interrupted ||
			      walk->registers.value[REGISTER_SP] - walk->saved.sp <= 8;
	enum stack_end end = may_be_partial ? v8_step_partial() : STACK_MEETS_RUNTIME;

	return end == STACK_MEETS_RUNTIME ? v8_step_compiled() : end;
}

LOOP_STEP(v8_next_frame)
{
	struct v8_walk *v8 = v8_walk();
	struct walk *walk = this_walk();

	if (!v8 || !walk)
		return 1;

	enum stack_end end = v8_step(v8, walk);

	if (end == STACK_JIT && walk->registers.interrupted && walk->code.is_jit)
		add_frame(walk, OBJECT_PLACE, 0);
	walk->end = end == STACK_MEETS_RUNTIME ? STACK_GOES_ON : end;
	return end != STACK_GOES_ON;
}

static __always_inline void v8_unwind(struct walk *walk)
{
	struct v8_walk *v8 = v8_walk();
	__u64 key = process_key(typed_task());
	const struct runtime_process *process = find_runtime_process(key);

	if (!v8 || !process || !(walk->registers.known >> REGISTER_FP & 1)) {
		walk->end = STACK_JIT;
		return;
	}
	v8->vm = *(const struct v8_vm *)process->data;
	v8->process = key;
	if (!v8->vm.bytecode_sizes)
		v8_note_bytecode_sizes(v8, walk);
	/* A frame in a copy of the built-ins takes two steps. */
	LOOP(2 * MAX_USER_FRAMES + 2, 2 * MAX_USER_FRAMES + 2, v8_next_frame, NULL);
}

UNWINDING_RUNTIME(v8)
