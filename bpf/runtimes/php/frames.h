/* Lists the frames of the current thread's fiber. A frame's offset is its line. */
#pragma once

#include "bpf/runtimes/php/abi.h"
#include "bpf/unwind/counted.h"
#include "bpf/unwind/script_code.h"
#include "bpf/unwind/thread_local.h"

#define PHP_MAX_FRAMES 2048
#define PHP_INTERNAL_FUNCTION 1
#define PHP_USER_FUNCTION 2
#define PHP_EVALUATED_CODE 4
#define PHP_IS_CLOSURE (1U << 22)
#define PHP_CALLED_FROM_C (1U << 17)
#define PHP_STRING_TYPE 6
#define PHP_INSTRUCTION_SIZE 32
#define PHP_INSTRUCTION_LINE 24
/* The innermost frame has its instruction in a register, and saves it only before a call. */
#define PHP_INSTRUCTION_REGISTER (UNWIND_ARM64 ? 28 : 15)

struct php_frame {
	__u64 instruction, call, result, function, object;
	__u32 call_flags, argument_count;
	__u64 previous;
};

struct php_function {
	__u32 type, flags;
	__u64 name, class, prototype, argument_counts, arguments;
};

/* The text follows. */
struct php_string {
	__u32 references, type;
	__u64 hash, size;
};

struct php_reader {
	struct php_layout layout;
	struct thread_local_search search;
	__u64 loop_body, globals, next, is_done;
	__u64 leaf_instruction;
	struct php_frame frame;
	union {
		struct php_function function;
		__u8 fields[256 + 16]; /* a copy, inside which any 8-bit offset stays */
	};
	struct php_string strings[SCRIPT_FILE + 1];
};

PER_CPU(struct php_reader, php_reader)

/* Reads a string's head, and adds it to an identity. Most strings have their hash there. */
static __always_inline __u64 php_add_string(struct php_string *string, __u64 address,
					    __u64 identity)
{
	*string = (struct php_string){};
	if (!address)
		return hash_add(identity, 0);
	read_user(string, sizeof(*string), (void *)address);
	if ((string->type & 0xf) != PHP_STRING_TYPE)
		*string = (struct php_string){};
	if (string->size && !string->hash)
		return hash_user_text(identity, address + sizeof(*string), string->size);
	return hash_add(hash_add(identity, string->size), string->hash);
}

/* The identity has no addresses, since each request may compile its scripts anew. */
__noinline __u64 php_function_key(void)
{
	struct php_reader *reader = php_reader();

	if (!reader)
		return OBJECT_UNKNOWN;

	const struct php_function *function = &reader->function;
	struct php_string *strings = reader->strings;
	bool is_internal = (__u8)function->type == PHP_INTERNAL_FUNCTION;
	bool is_closure = !is_internal && (function->flags & PHP_IS_CLOSURE);
	__u64 class = function->class ? read_user_word(function->class + 8) : 0;
	__u64 file = is_internal ? 0 : FIELD(__u64, reader->fields, reader->layout.function_file);
	__u32 line =
		is_internal ? 0 : FIELD(__u32, reader->fields, reader->layout.function_file + 8);
	__u64 identity = hash_add(RUNTIME_PHP, 2ULL * line + is_closure);

	identity = php_add_string(&strings[SCRIPT_OWNER], class, identity);
	identity = php_add_string(&strings[SCRIPT_NAME], function->name, identity);
	identity = php_add_string(&strings[SCRIPT_FILE], file, identity);

	__u64 key = recall_script_code(identity);

	if (key)
		return key;
	if ((function->class && !strings[SCRIPT_OWNER].size) ||
	    (function->name && !strings[SCRIPT_NAME].size) || (file && !strings[SCRIPT_FILE].size))
		return OBJECT_UNKNOWN;
	begin_script_code(RUNTIME_PHP, is_closure ? PHP_CLOSURE : PHP_FUNCTION, line);
	/* An anonymous class has a NUL and its path after its name, so the start is what counts. */
	if (class)
		add_script_part(SCRIPT_OWNER, class + sizeof(*strings), UNTIL_NUL);
	add_script_part(SCRIPT_NAME, function->name + sizeof(*strings), strings[SCRIPT_NAME].size);
	add_script_part(SCRIPT_FILE, file + sizeof(*strings), strings[SCRIPT_FILE].size);
	return announce_script_code(identity);
}

static __always_inline __u32 php_line(struct php_reader *reader)
{
	const struct php_layout *layout = &reader->layout;
	__u64 first = FIELD(__u64, reader->fields, layout->function_instructions);
	__u64 size =
		(__u64)FIELD(__u32, reader->fields, layout->function_size) * PHP_INSTRUCTION_SIZE;
	__u64 instruction = reader->leaf_instruction - first < size ? reader->leaf_instruction
								    : reader->frame.instruction;
	bool is_known =
		instruction - first < size && !((instruction - first) % PHP_INSTRUCTION_SIZE);

	return (is_known ? read_user_int(instruction + PHP_INSTRUCTION_LINE) : 0)
		       ?: FIELD(__u32, reader->fields, layout->function_file + 8);
}

LOOP_STEP(php_next_frame)
{
	struct php_reader *reader = php_reader();
	struct walk *walk = this_walk();

	if (!reader || !walk)
		return 1;

	const struct php_function *function = &reader->function;
	struct php_frame *frame = &reader->frame;

	reader->is_done = !reader->next || walk->interpreted_count >= MAX_USER_FRAMES;
	if (reader->is_done || read_user(frame, sizeof(*frame), (void *)reader->next))
		return 1;
	reader->next = frame->previous;
	if (!frame->function)
		return 0;
	/* An internal function is smaller, and may lie at the end of a mapping. */
	if (read_user(reader->fields, reader->layout.function_file + 12, (void *)frame->function) &&
	    (read_user(reader->fields, sizeof(*function), (void *)frame->function) ||
	     (__u8)function->type != PHP_INTERNAL_FUNCTION))
		return 1;

	__u8 type = function->type;

	if (type == PHP_USER_FUNCTION || type == PHP_EVALUATED_CODE)
		list_counted(walk, php_function_key(), php_line(reader),
			     frame->call_flags & PHP_CALLED_FROM_C);
	else if (type != PHP_INTERNAL_FUNCTION)
		return 1;
	else if (function->name)
		list_counted(walk, php_function_key(), 0, false);
	else if (!function->arguments)
		reader->next = 0; /* the bottom of a fiber, which leads on to whoever resumed it */
	reader->leaf_instruction = 0;
	return 0;
}

/* A thread's own globals follow a record that has its ID, as pthread_self() gives it. */
LOOP_STEP(php_find_thread)
{
	struct php_reader *reader = php_reader();

	if (!reader)
		return 1;

	__u64 record = next_thread_local(&reader->search, step);
	__u64 head[3] = {}; /* the table of its resources, their number, and the ID */

	if (!record || read_user(head, sizeof(head), (void *)record) ||
	    (__u32)head[1] - 1 >= 4096 ||
	    reader->search.thread_pointer - head[2] >= SMALLEST_PAGE ||
	    reader->search.thread_pointer - record < SMALLEST_PAGE)
		return 0;
	found_thread_local(&reader->search);
	reader->globals = record;
	return 1;
}

static __always_inline bool php_list(struct walk *walk, const void *data, __u64 globals)
{
	struct task_struct *task = typed_task();
	struct php_reader *reader = php_reader();

	if (!reader)
		return false;
	reader->layout = *(const struct php_layout *)data;
	reader->loop_body = reader->layout.loop_body ? globals + reader->layout.loop_body : 0;
	if (reader->layout.has_threads) {
		reader->globals = 0;
		begin_thread_local_search(&reader->search);
		LOOP(THREAD_LOCAL_WORDS, THREAD_LOCAL_WORDS, php_find_thread, NULL);
		if (!reader->globals)
			return true;
		globals = reader->globals + read_user_word(globals);
	} else if (TASK_FIELD(task, pid) != TASK_FIELD(task, tgid)) {
		/* It is a library's thread, unless the namer finds the interpreter's loop in it. */
		return true;
	}
	reader->next = read_user_word(globals + reader->layout.current_frame);
	reader->leaf_instruction =
		walk->registers.interrupted ? walk->registers.value[PHP_INSTRUCTION_REGISTER] : 0;
	LOOP(PHP_MAX_FRAMES, PHP_MAX_FRAMES, php_next_frame, NULL);
	return end_counted_chain(walk, 0) && reader->is_done;
}
