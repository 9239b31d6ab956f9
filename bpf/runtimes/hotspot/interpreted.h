/* Frames of HotSpot's interpreter. Each has a frame pointer, below which it names its method. */
#pragma once

#include "bpf/runtimes/hotspot/cache.h"

/* In bytes below the frame pointer. */
#define HOTSPOT_SENDER_SP 8
#define HOTSPOT_METHOD 24
#define HOTSPOT_MAX_BYTECODES 0x10000
/* How many bytes of instructions still fill in an arm64 frame after its pointer is set. */
#define HOTSPOT_ARM64_SETUP_SIZE 48

#define HOTSPOT_FRAME_SLOTS 9

/* The frame pointer points at `caller_fp`. */
struct hotspot_frame {
	__u64 by_release[HOTSPOT_FRAME_SLOTS - 3];
	__u64 method;
	__u64 last_sp; /* 0 unless it is calling a Java method */
	__u64 sender_sp, caller_fp, caller_pc;
};

/* The DWARF numbers of the registers that hold the method being entered, and the next bytecode. */
#define HOTSPOT_METHOD_REGISTER (UNWIND_ARM64 ? 12 : DWARF_X86_RBX)
#define HOTSPOT_BYTECODE_REGISTER (UNWIND_ARM64 ? 22 : 13)

static __always_inline __u16 read_user_short(__u64 address)
{
	__u16 value = 0;

	read_user(&value, sizeof(value), (void *)address);
	return value;
}

/* A page of the shared class archive may not be mapped in yet. Its words then count as 0. */
static __always_inline __u64 hotspot_check_symbol(const struct hotspot_vm *vm, __u64 pointer)
{
	__u64 symbol = read_user_word(pointer);

	return hotspot_symbol_check(symbol, read_user_word(symbol) & vm->symbol_mask);
}

/*
 * Returns the key of a place in a method, or 0 if it is none. `saved` is the frame's pointer into
 * the bytecodes, or 0. `line` gives the line: a pointer that may be more recent, or 0 for no line.
 */
__noinline __u64 hotspot_interpreted_place(__u64 method, __u64 saved, __u64 line)
{
	struct hotspot_walk *java = hotspot_walk();
	struct hotspot_question *question = java ? hotspot_ask(java, HOTSPOT_INTERPRETED) : NULL;

	if (!question || method % 8)
		return 0;

	const struct hotspot_vm *vm = &java->vm;
	__u64 constant = read_user_word(method + vm->method_const);
	__u64 pool = read_user_word(constant + vm->const_pool);
	__u64 holder = read_user_word(pool + vm->pool_holder);
	__u64 end = vm->const_size + read_user_short(constant + vm->const_code_size);
	__u64 name = pool + vm->pool_size + 8ULL * read_user_short(constant + vm->const_name);

	/* This tells a frame from other data. Java 8 keeps an index there during a collection. */
	if (!pool || (saved - constant > end && saved >= HOTSPOT_MAX_BYTECODES))
		return 0;
	question->interpreted.method = method;
	question->interpreted.name = hotspot_check_symbol(vm, name);
	question->interpreted.class_name = hotspot_check_symbol(vm, holder + vm->class_name);
	if (line - constant < end)
		question->interpreted.position = line - constant;
	else if (line && saved - constant < end)
		question->interpreted.position = saved - constant;
	return announce_place();
}

/* How far the address lies in a part of an entry where the frame is made, or else a negative. */
static __always_inline __s64 hotspot_offset_in_frame(const struct hotspot_walk *java, __u64 pc)
{
	__u64 offset = pc - java->code_start - java->vm.entries.start;

	if (offset >= java->vm.entries.size)
		return HOTSPOT_MAX_FRAME_SIZE;
	for (int i = 0; i < HOTSPOT_ENTRIES; i++)
		if (offset - java->vm.framed[i].start < java->vm.framed[i].size)
			return (__s64)(offset - java->vm.framed[i].start);
	return -1;
}

/* A method that is being entered is still in a register, and so is its caller's stack pointer. */
static __always_inline enum stack_end hotspot_step_entering(struct hotspot_walk *java,
							    struct walk *walk, __s64 in_frame)
{
	const __u64 *value = walk->registers.value;
	__u64 method = value[HOTSPOT_METHOD_REGISTER], fp = value[REGISTER_FP];
	__u64 sp = value[REGISTER_SP], pc = value[DWARF_ARM64_LR];
	__u64 sender_sp = value[java->vm.sender_register % UNWIND_REGISTER_COUNT];

	if (in_frame >= 0) {
		if (!UNWIND_ARM64 && sp < fp) {
			sender_sp = stack_word(walk, fp - HOTSPOT_SENDER_SP);
			if (sp <= fp - HOTSPOT_METHOD)
				method = stack_word(walk, fp - HOTSPOT_METHOD);
		}
		pc = stack_word(walk, fp + 8);
		fp = stack_word(walk, fp);
	} else if (!UNWIND_ARM64) {
		/* The return address moves to rax while the locals are pushed, and then back. */
		pc = stack_word(walk, sp);
		if (pc == fp)
			pc = stack_word(walk, sp + 8);
		if (!hotspot_has_code(java, pc))
			pc = value[0];
	}

	__u64 place = hotspot_interpreted_place(method, 0, 0);

	if (!place)
		return STACK_JIT;
	if (!add_frame(walk, OBJECT_PLACE, place))
		return STACK_TOO_DEEP;
	if (hotspot_needs_no_sp(java, pc & CODE_ADDRESS_MASK))
		sender_sp = sp;
	if (!hotspot_is_return(pc) || sender_sp < sp)
		return STACK_JIT;
	return_to(walk, pc, sender_sp, fp);
	return STACK_GOES_ON;
}

/* In its last instructions a method has no frame any more. The time then goes to its caller. */
static __always_inline bool hotspot_step_returning(struct walk *walk)
{
	const __u64 *value = walk->registers.value;
	__u64 sp = value[REGISTER_SP], fp = value[REGISTER_FP];

#if UNWIND_ARM64
	__u32 code[4] = {};

	read_user(code, sizeof(code), (void *)(walk->registers.pc - sizeof(code)));
	for (int i = 3; i >= 0 && !arm64_leaves(code[i]); i--) {
		if (code[i] == ARM64_LEAVE) {
			return_to(walk, value[DWARF_ARM64_LR], sp, fp);
			return true;
		}
	}
	return false;
#else
	/* leave; pop r13; mov rsp, rbx; jmp r13. A native method uses rdi and r11. */
	__u64 code = read_user_word(walk->registers.pc - 3), before = code & 0xffffff;
	bool is_native = (code >> 24 & 0xff) == 0x5f || before >> 8 == 0x5fc9 || before == 0xe38b49;
	__u64 pc = value[is_native ? 5 : 13], sender_sp = value[is_native ? 11 : DWARF_X86_RBX];

	if ((code >> 16 & 0xffffff) == 0x5d41c9 || (code >> 16 & 0xffffff) == 0x495fc9)
		pc = stack_word(walk, sp);
	else if (before != 0x5d41c9 && (code >> 8 & 0xffffff) != 0x495fc9 &&
		 (code & 0xffffffffff) != 0xff41e38b48 && (code & 0xffffffffff) != 0xe7ffe38b49)
		return false;
	if (!hotspot_is_return(pc))
		return false;
	return_to(walk, pc, sender_sp, fp);
	return true;
#endif
}

/* Returns the frame at the frame pointer, which lasts until the stack is next read. Or NULL. */
static __always_inline const struct hotspot_frame *hotspot_read_frame(struct walk *walk)
{
	struct unwind_memory *memory = &walk->memory;
	__u64 fp = walk->registers.value[REGISTER_FP], size = sizeof(struct hotspot_frame);
	__u64 start = fp - offsetof(struct hotspot_frame, caller_fp),
	      offset = start - memory->start;

	if (fp - walk->registers.value[REGISTER_SP] > HOTSPOT_MAX_FRAME_SIZE || fp % 8)
		return NULL;
	if (offset >= memory->size || offset + size > memory->size) {
		/* The window may cross a page here, since a thread's stack goes on above Java's. */
		memory->start = start;
		memory->size =
			read_user(memory->bytes, WINDOW_SIZE, (void *)start) ? 0 : WINDOW_SIZE;
		offset = 0;
	}
	OPAQUE(offset);
	return memory->size && offset <= WINDOW_SIZE - size ? (void *)(memory->bytes + offset)
							    : NULL;
}

/* The word that lies that many below the frame pointer. Slot 0 gives 0. */
static __always_inline __u64 hotspot_slot(const struct hotspot_frame *frame, __u64 slot)
{
	slot = HOTSPOT_FRAME_SLOTS - slot;
	OPAQUE(slot);
	return slot < HOTSPOT_FRAME_SLOTS ? ((const __u64 *)frame)[slot] : 0;
}

/* The class's own object is part of it, as one more guard against memory that is used again. */
static __always_inline __u64 hotspot_hash_frame(const struct hotspot_walk *java,
						const struct hotspot_frame *frame)
{
	return hotspot_hash(hotspot_slot(frame, java->vm.bytecode_slot) * GOLDEN_RATIO ^
			    (frame->method + (hotspot_slot(frame, java->vm.mirror_slot) << 16)));
}

static __always_inline void hotspot_leave_interpreted(const struct hotspot_walk *java,
						      struct walk *walk,
						      const struct hotspot_frame *frame)
{
	__u64 fp = walk->registers.value[REGISTER_FP], pc = frame->caller_pc & CODE_ADDRESS_MASK;
	/* On arm64, an interpreted caller's stack pointer may lie inside this frame. */
	__u64 sp = hotspot_needs_no_sp(java, pc) ? fp + 16 : frame->sender_sp;

	return_to(walk, sp > fp ? pc : 0, sp, frame->caller_fp);
}

/* The fast path of the next function. False changes nothing. */
static __always_inline bool hotspot_step_known_interpreted(struct hotspot_walk *java,
							   struct hotspot_cache *cache,
							   struct walk *walk)
{
	const struct hotspot_frame *frame = java->has_frame ? hotspot_read_frame(walk) : NULL;
	const struct hotspot_known *known =
		frame ? hotspot_recall(java, cache, walk, hotspot_hash_frame(java, frame)) : NULL;

	if (!known || !add_frame(walk, OBJECT_PLACE, known->place))
		return false;
	hotspot_leave_interpreted(java, walk, frame);
	return true;
}

/* Adds an interpreted frame, and moves to its caller. */
__noinline enum stack_end hotspot_step_interpreted(void)
{
	struct hotspot_cache *cache = hotspot_cache();
	struct hotspot_walk *java = hotspot_walk();
	struct walk *walk = this_walk();
	const struct hotspot_frame *frame = walk ? hotspot_read_frame(walk) : NULL;

	if (!cache || !java || !frame)
		return STACK_JIT;

	const struct unwind_registers *registers = &walk->registers;
	__u64 saved = hotspot_slot(frame, java->vm.bytecode_slot);
	__u64 line = registers->interrupted ? registers->value[HOTSPOT_BYTECODE_REGISTER] : saved;
	__u64 place = hotspot_interpreted_place(frame->method, saved,
						java->has_frame ? 0 : line ?: saved);

	if (!place)
		return STACK_JIT;
	if (java->has_frame)
		hotspot_remember(java, cache, hotspot_hash_frame(java, frame), place, 0);
	/* While an exception leaves a method, the frame pointer may belong to any outer frame. */
	if (!java->after_java && hotspot_in(java, java->vm.exception_handling, registers->pc) &&
	    frame->last_sp) {
		if (registers->interrupted)
			return STACK_JIT;
		add_frame(walk, OBJECT_GAP, 0);
	}
	java->has_frame = java->after_java = true;
	if (!add_frame(walk, OBJECT_PLACE, place))
		return STACK_TOO_DEEP;
	hotspot_leave_interpreted(java, walk, frame);
	return STACK_GOES_ON;
}

/* The same for a frame that is not known to be whole. */
__noinline enum stack_end hotspot_step_innermost_interpreted(void)
{
	struct hotspot_walk *java = hotspot_walk();
	struct walk *walk = this_walk();

	if (!java || !walk)
		return STACK_JIT;

	const __u64 *value = walk->registers.value;
	__s64 in_frame = hotspot_offset_in_frame(java, walk->registers.pc);

	if (!walk->registers.interrupted)
		return in_frame < 0 ? STACK_JIT : hotspot_step_interpreted();

	/* x86-64 pushes the frame's words one by one. arm64 has stored most before it sets x29. */
	bool is_unfinished = UNWIND_ARM64 ? in_frame < HOTSPOT_ARM64_SETUP_SIZE
					  : in_frame < HOTSPOT_MAX_FRAME_SIZE &&
						    value[REGISTER_FP] - value[REGISTER_SP] <
							    8ULL * java->vm.bytecode_slot;

	if (in_frame < 0 || is_unfinished) {
		java->has_frame = java->after_java = true;
		return hotspot_step_entering(java, walk, in_frame);
	}
	return hotspot_step_returning(walk) ? STACK_GOES_ON : hotspot_step_interpreted();
}
