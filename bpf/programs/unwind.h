/*
 * Walks the current task's user stack. For each frame: find the mapping of the
 * pc, find the rule in that file's table, and step to the caller. A stack that
 * cannot be followed to its root says why, and never gets a guessed frame.
 */
#pragma once

#include "bpf/programs/runtime.h"
#include "bpf/unwind/jit_frames.h"
#include "bpf/unwind/snapshot.h"

#define RULE_CACHE_BITS 10
#define RULE_CACHE_SIZE (1 << RULE_CACHE_BITS)

/* A search in a table costs several cache misses, and a hit here costs at most one. */
struct cached_rule {
	__u64 tag;
	__u32 runtime, is_plain;
	struct unwind_rule rule;
};

struct rule_cache {
	struct cached_rule entries[RULE_CACHE_SIZE];
};

PER_CPU(struct rule_cache, rule_cache)

__noinline int search_table(const struct table_info *file, __u64 offset, struct unwind_rule *found)
{
	if (!file || !found)
		return false;

	__u32 arena_number = file->arena;
	void *arena = bpf_map_lookup_elem(&arenas, &arena_number);

	if (!arena)
		return false;

	const struct unwind_rule *rule =
		unwind_find_rule(arena, file->first_cell, &file->layout, offset);

	*found = rule ? *rule : (struct unwind_rule){ .kind = UNWIND_NO_INFO };
	return true;
}

/* An odd factor keeps the offsets of one file apart. */
static __always_inline __u64 rule_tag(const struct walk *walk, __u64 offset)
{
	return walk->code.object + (((__u64)state.table_generation << 40) + offset) * GOLDEN_RATIO;
}

static __always_inline __u64 rule_slot(__u64 tag)
{
	return tag >> (64 - RULE_CACHE_BITS);
}

/* Sets walk->rule. False if the file's table is not loaded. */
__noinline int find_rule(struct walk *walk, __u64 offset)
{
	struct rule_cache *cache = rule_cache();

	if (!walk || !cache)
		return false;

	__u64 tag = rule_tag(walk, offset);
	/* Callers repeat, but a leaf seldom does. It gets one entry, and so evicts no caller. */
	__u64 slot = walk->frame_count ? rule_slot(tag) : 0;
	struct cached_rule *cached = &cache->entries[slot];

	if (cached->tag != tag) {
		const struct table_info *file = find_table(walk);

		if (!file || !search_table(file, offset, &cached->rule))
			return false;
		cached->runtime = file->runtime;
		cached->is_plain = !cached->runtime && unwind_is_plain(&cached->rule);
		cached->tag = tag;
	}
	walk->rule = cached->rule;
	walk->runtime = cached->runtime;
	return true;
}

__noinline enum stack_end step_call(struct walk *walk)
{
	return walk ? unwind_call(&walk->memory, &walk->registers, &walk->rule) : STACK_BAD_CFI;
}

__noinline enum stack_end step_signal(struct walk *walk)
{
	return walk ? unwind_signal(&walk->memory, &walk->registers) : STACK_BAD_CFI;
}

/* Code that has made no frame keeps its return address where the call left it. */
static __always_inline __u64 frameless_return(struct walk *walk)
{
	__u64 sp = walk->registers.value[REGISTER_SP], word = 0;

	if (UNWIND_ARM64)
		return walk->registers.value[DWARF_ARM64_LR] & CODE_ADDRESS_MASK;
	read_stack_word(&walk->memory, sp, &word);
	if (word == walk->registers.value[REGISTER_FP])
		read_stack_word(&walk->memory, sp + 8, &word);
	return word;
}

__noinline enum stack_end step_jit(struct walk *walk)
{
	__u64 code[2] = {};

	if (!walk)
		return STACK_JIT;

	__u64 sp = walk->registers.value[REGISTER_SP];

	if (walk->registers.interrupted)
		read_user(code, sizeof(code), (void *)walk->registers.pc);

	enum jit_position position = jit_position(code[0], code[1]);

	if (walk->registers.interrupted && position == JIT_IN_FRAME)
		walk->doubted_return = frameless_return(walk);
	jit_rule(position, &walk->rule);
	walk->after_jit_frame = true;
	/* A register that holds anything but a frame pointer seldom points up the stack. */
	if (step_call(walk) != STACK_GOES_ON || walk->registers.value[REGISTER_SP] < sp ||
	    walk->registers.value[REGISTER_SP] % 8)
		return STACK_JIT;
	return STACK_GOES_ON;
}

static __always_inline enum stack_end step(struct walk *walk, __u64 *offset)
{
	walk->after_jit_frame = false;
	walk->runtime = RUNTIME_NONE;
	if (walk->code.is_jit)
		return step_jit(walk);
	if (!find_rule(walk, *offset))
		return STACK_NO_TABLE;
	if (walk->runtime == RUNTIME_PYTHON && !walk->runtime_checked)
		return STACK_MEETS_RUNTIME;
	switch (walk->rule.kind & UNWIND_KIND_MASK) {
	case UNWIND_REGISTER:
	case UNWIND_MEMORY:
		return step_call(walk);
	case UNWIND_ROOT:
		return STACK_WHOLE;
	case UNWIND_JIT_FRAME:
		return step_jit(walk);
	case UNWIND_SIGNAL:
		/* A handler returns to the trampoline's first byte, which no call precedes. */
		*offset = walk->registers.pc - walk->code.base;
		return step_signal(walk);
	case UNWIND_NO_INFO:
		return STACK_NO_CFI;
	default:
		return STACK_BAD_CFI;
	}
}

/* The frame pointer of code without a frame is its caller's, and leads past that caller. */
static __always_inline void add_doubt(struct walk *walk)
{
	__u64 address = walk->doubted_return, before = 0;

	walk->doubted_return = 0;
	if (address == walk->registers.pc || !find_code(walk, address - 1))
		return;
	read_user(&before, sizeof(before), (void *)(address - sizeof(before)));
	if (ends_in_call(before) && add_frame(walk, OBJECT_DOUBT, 0))
		add_frame(walk, walk->code.object, address - 1 - walk->code.base);
}

/* Adds the frame at the pc and moves to its caller. */
__noinline enum stack_end unwind_frame(struct walk *walk)
{
	if (!walk)
		return STACK_BAD_CFI;

	__u64 address = walk->registers.pc - !walk->registers.interrupted;
	__u64 sp = walk->registers.value[REGISTER_SP];

	if (address - walk->code.start >= walk->code.size && !find_code(walk, address))
		return walk->after_jit_frame ? STACK_JIT : STACK_BAD_ADDRESS;

	__u64 offset = address - walk->code.base;
	enum stack_end end = step(walk, &offset);

	if (end == STACK_MEETS_RUNTIME)
		return end;
	if (walk->runtime == RUNTIME_GREENLET)
		end = end_at_greenlet(walk->interpreted_left < walk->interpreted_count,
				      walk->interpreted_left, end);
	if (walk->runtime == RUNTIME_PYTHON && walk->interpreted_left)
		place_interpreted(sp, walk->registers.value[REGISTER_SP] - 1);
	if (!add_frame(walk, walk->code.object, offset))
		return STACK_TOO_DEEP;
	if (walk->doubted_return && end == STACK_GOES_ON)
		add_doubt(walk);
	return end;
}

/*
 * What unwind_frame() does for nearly every caller, without a call: one in the same file as its
 * callee, with a cached rule of the plainest kind, whose frame is in the window. Else it is false,
 * and has changed nothing.
 */
static __always_inline bool unwind_plain_frame(struct walk *walk, struct rule_cache *cache)
{
	struct unwind_registers *registers = &walk->registers;
	__u64 address = registers->pc - 1, offset = address - walk->code.base;
	__u64 tag = rule_tag(walk, offset), slot = rule_slot(tag);
	const struct cached_rule *cached = &cache->entries[slot];

	walk->rule_slots[walk->frame_count % RECENT_RULES] = slot;
	if (cached->tag != tag || address - walk->code.start >= walk->code.size ||
	    !cached->is_plain || registers->interrupted || walk->frame_count >= walk->frame_limit ||
	    !unwind_plain_call(&walk->memory, registers, &cached->rule))
		return false;
	walk->after_jit_frame = false;
	add_frame(walk, walk->code.object, offset);
	return true;
}

struct walker {
	struct walk *walk;
	struct rule_cache *cache;
};

static long unwind_next(__u32 depth, struct walker *walker)
{
	if (unwind_plain_frame(walker->walk, walker->cache))
		return 0;
	walker->walk->end = unwind_frame(walker->walk);
	return walker->walk->end != STACK_GOES_ON;
}

/* A thread's next stack is mostly like its last, so those rules are all fetched at once. */
static __always_inline void unwind_all(struct walk *walk, struct known_thread *thread)
{
	struct walker walker = { walk, rule_cache() };

	if (!walker.cache) {
		walk->end = STACK_NO_TABLE;
		return;
	}
	for (int i = 0; i < RECENT_RULES; i++)
		TOUCH(walker.cache->entries[thread->recent_rules[i] % RULE_CACHE_SIZE].tag);
	__builtin_memset(walk->rule_slots, 0, sizeof(walk->rule_slots));
	bpf_loop(MAX_USER_FRAMES + 1, unwind_next, &walker, 0);
	/* The runtime is read from here, where its reader has the most levels of calls left. */
	if (walk->end == STACK_MEETS_RUNTIME) {
		read_runtime(walk);
		bpf_loop(MAX_USER_FRAMES + 1, unwind_next, &walker, 0);
	}
	__builtin_memcpy(thread->recent_rules, walk->rule_slots, sizeof(walk->rule_slots));
}

/* Adds a frame without looking for its caller. */
__noinline int add_address(struct walk *walk, __u64 address)
{
	return walk && find_code(walk, address) &&
	       add_frame(walk, walk->code.object, address - walk->code.base);
}

static long add_kernel_walked(__u32 depth, struct walk **walk)
{
	return !add_address(*walk, (*walk)->addresses[depth % MAX_KERNEL_FRAMES] - (depth > 0));
}

static __always_inline void finish_walk(struct task_struct *task, struct walk *walk)
{
	if (walk->end == STACK_WHOLE && (walk->interpreted_cut || walk->interpreted_left))
		walk->end = STACK_INTERPRETER;
	if (walk->end == STACK_WHOLE || walk->end == STACK_INTERPRETER)
		return;

	struct file_info *file = find_file(walk->code.object);
	bool awaits_table = walk->end == STACK_NO_TABLE && !(file && file->table.is_missing);

	if (!walk->runtime_checked)
		read_hinted_runtime(task, walk);
	if (awaits_table)
		take_snapshot(walk);
	place_after_gap(walk);
}

static __always_inline void walk_user_stack(void *context, struct task_struct *task,
					    struct known_thread *thread, struct walk *walk)
{
	/* During an exec the registers and the address space belong to different programs. */
	if (!task->mm || (task->flags & PF_KTHREAD) || is_in_exec(task))
		return;

	enum user_mode mode = read_user_registers(task, &walk->saved, &walk->registers);

	if (mode == USER_NONE)
		return;
	refresh_mappings(task, thread);
	if (!thread->program && find_code(walk, task->mm->start_code)) {
		thread->program = announce_program(walk->code.object);
		note_runtime(walk);
	}
	walk->frame_limit = walk->frame_count + MAX_USER_FRAMES;
	walk->code.size = walk->memory.size = walk->doubted_return = walk->after_jit_frame = 0;
	walk->runtime_checked = walk->interpreted_cut = false;
	walk->interpreted_count = walk->interpreted_left = walk->chain_count = 0;

	if (mode == USER_32_BIT) {
		add_address(walk, walk->registers.pc);
		walk->end = STACK_32_BIT;
	} else if (config.frame_pointers_only) {
		long size = bpf_get_stack(context, walk->addresses, sizeof(walk->addresses),
					  BPF_F_USER_STACK);

		bpf_loop(size > 0 ? (__u64)size / 8 : 0, add_kernel_walked, &walk, 0);
		walk->end = STACK_FRAME_POINTERS;
	} else {
		unwind_all(walk, thread);
		finish_walk(task, walk);
	}
}
