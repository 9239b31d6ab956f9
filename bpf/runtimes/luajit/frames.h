/*
 * Adds the Lua frames of one call of LuaJIT's interpreter. A frame is known by its base, the
 * address of its first slot. Below that lie its function, and a link that leads to its caller.
 */
#pragma once

#include "bpf/runtimes/luajit/abi.h"
#include "bpf/unwind/script_code.h"

#define LUAJIT_POINTER_MASK ((1ULL << 47) - 1)
#define LUAJIT_PROTOTYPE_SIZE 104 /* the bytecode follows */
#define LUAJIT_STRING_SIZE 24
#define LUAJIT_THREAD_TYPE 6
#define LUAJIT_FUNCTION_TYPE 8
#define LUAJIT_CALLBACK_CONTINUATION 1

/* The last three bits of a link. With 0 in the last two, it is the caller's next instruction. */
enum luajit_link {
	LUAJIT_FROM_C = 1,
	LUAJIT_CONTINUATION = 2,
	LUAJIT_VARIADIC = 3,
	LUAJIT_FROM_PROTECTED_C = 5,
};

struct luajit_thread {
	__u64 next;
	__u8 marks, type, unused[6];
	__u64 globals, list, base, top, stack_end, stack, upvalues, environment, native_frame;
};

struct luajit_function {
	__u64 next;
	__u8 marks, type, builtin, unused[5];
	__u64 environment, list, bytecode;
};

struct luajit_prototype {
	__u32 head[3], size;
	__u64 middle[6], chunk;
	__u32 first_line, line_count;
	__u64 lines;
};

struct luajit_reader {
	__u64 process;
	struct luajit_thread thread;
	struct luajit_function function;
	struct luajit_prototype prototype;
	__u64 base, instruction, link; /* of the next frame */
	__u64 has_left_call;
	__u64 thread_address, native_frame, outer_native_frame;
};

PER_CPU(struct luajit_reader, luajit_reader)

/* Reads the function and the link of the frame at this base. False if there is none. */
__noinline int luajit_open_frame(__u64 base)
{
	struct luajit_reader *reader = luajit_reader();
	__u64 slots[2] = {};

	if (!reader || base % 8 || base <= reader->thread.stack + 16 ||
	    base > reader->thread.stack_end)
		return false;
	read_user(slots, sizeof(slots), (void *)(base - sizeof(slots)));
	reader->link = slots[1];
	if (read_user(&reader->function, sizeof(reader->function),
		      (void *)(slots[0] & LUAJIT_POINTER_MASK)))
		return false;
	/* The frame of a callback from C has the thread for a function. */
	if (reader->function.type == LUAJIT_THREAD_TYPE)
		reader->function.builtin = 1;
	else if (reader->function.type != LUAJIT_FUNCTION_TYPE)
		return false;
	return reader->function.builtin ||
	       !read_user(&reader->prototype, sizeof(reader->prototype),
			  (void *)(reader->function.bytecode - LUAJIT_PROTOTYPE_SIZE));
}

static __always_inline __u64 luajit_function_key(const struct luajit_reader *reader)
{
	const struct luajit_prototype *prototype = &reader->prototype;
	__u64 hash_and_size = read_user_word(prototype->chunk + 16);
	__u64 identity =
		hash_add(hash_add(reader->process, reader->function.bytecode), hash_and_size);

	identity = hash_add(hash_add(identity, prototype->size),
			    (__u64)prototype->first_line << 32 | prototype->line_count);

	__u64 key = recall_script_code(identity), chunk = prototype->chunk + LUAJIT_STRING_SIZE;
	__u64 line_size = LUAJIT_LINE_SIZE(prototype->line_count);

	if (key || !hash_and_size)
		return key ?: OBJECT_UNKNOWN;

	__u8 first = read_user_int(chunk);

	begin_script_code(RUNTIME_LUAJIT, line_size, prototype->first_line);
	/*
	 * Without one of these marks, a chunk's name is its source code, which must stay
	 * private.
	 */
	if (first == '@' || first == '=')
		add_script_part(SCRIPT_FILE, chunk + 1, (hash_and_size >> 32) - 1);
	if (prototype->lines)
		add_script_part(SCRIPT_LINES, prototype->lines, (prototype->size - 1) * line_size);
	return announce_script_code(identity);
}

/* Whether the open frame's function is at this instruction. A built-in has its link there. */
static __always_inline bool luajit_is_at(const struct luajit_reader *reader, __u64 instruction)
{
	return instruction == reader->link ||
	       (!reader->function.builtin &&
		instruction - reader->function.bytecode <= 4ULL * reader->prototype.size);
}

LOOP_STEP(luajit_next_frame)
{
	struct luajit_reader *reader = luajit_reader();
	struct walk *walk = this_walk();

	if (!reader || !walk || !luajit_open_frame(reader->base))
		return 1;

	__u64 link = reader->link, kind = link & 7, base = reader->base;
	__u64 position = (reader->instruction - reader->function.bytecode) / 4;

	/* A variadic function has two frames. */
	if (kind == LUAJIT_VARIADIC) {
		reader->base -= link & ~7ULL;
		return 0;
	}
	if (!reader->function.builtin &&
	    !add_frame(walk, luajit_function_key(reader),
		       position <= reader->prototype.size ? position : 0))
		return 1;
	if (!(link & 3)) {
		reader->instruction = link;
		reader->base -= 16 + 8 * (read_user_int(link - 4) >> 8 & 0xff);
		return 0;
	}
	reader->base -= link & ~7ULL;
	reader->instruction = kind == LUAJIT_CONTINUATION ? read_user_word(base - 24) : 0;
	reader->has_left_call = kind == LUAJIT_FROM_C || kind == LUAJIT_FROM_PROTECTED_C ||
				(kind == LUAJIT_CONTINUATION &&
				 read_user_word(base - 32) == LUAJIT_CALLBACK_CONTINUATION);
	return reader->has_left_call != 0;
}
