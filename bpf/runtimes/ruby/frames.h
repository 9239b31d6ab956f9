/*
 * Lists the frames of the current thread's fiber, from the stack of control frames that Ruby
 * keeps.
 */
#pragma once

#include "bpf/runtimes/ruby/objects.h"
#include "bpf/unwind/counted.h"
#include "bpf/unwind/thread_local.h"

#define RUBY_MAX_FRAMES 2048
#define RUBY_MAX_NESTED_BLOCKS 32
#define RUBY_MAX_STACK_SIZE (1ULL << 30)

#define RUBY_FRAME_KIND 0x7fff0001
#define RUBY_TOP_FRAME 0x44440001
#define RUBY_C_FRAME 0x55550001
#define RUBY_C_BLOCK_FRAME 0x66660001
#define RUBY_DUMMY_FRAME 0x79990001
#define RUBY_FRAME_ENTERS_LOOP 0x20
#define RUBY_SCOPE_IS_OUTERMOST 0x2

/* The kinds of internal object. */
#define RUBY_KIND_MASK (0xf000 | RUBY_TYPE_MASK)
#define RUBY_SPECIAL_VARIABLES (0x2000 | RUBY_INTERNAL)
#define RUBY_METHOD_ENTRY (0x6000 | RUBY_INTERNAL)

struct ruby_context {
	__u64 stack, stack_words, frame, tag, interrupts, fiber, thread;
};

struct ruby_frame {
	__u64 pc, sp, iseq, self, scope;
};

/* A scope's address is that of its flags. */
struct ruby_scope {
	__u64 method, outer, flags;
};

struct ruby_method {
	__u64 flags, class, definition, called_name, owner;
};

/* The start of a sequence of instructions. */
struct ruby_body {
	__u32 type, size;
	__u64 instructions;
	__u64 parameters[6];
	__u64 path, base_label, label, first_line;
	__u64 more[7];
};

struct ruby_reader {
	struct thread_local_search search;
	struct ruby_context context;
	struct ruby_frame frame;
	struct ruby_scope scope;
	struct ruby_method method;
	struct ruby_body body;
	__u64 process, body_address, is_done;
};

PER_CPU(struct ruby_reader, ruby_reader)

/* The running fiber's context points at its thread, and that points back. */
LOOP_STEP(ruby_find_context)
{
	struct ruby_reader *reader = ruby_reader();
	struct ruby_objects *objects = ruby_objects();

	if (!reader || !objects)
		return 1;

	struct ruby_context *fiber = &reader->context;
	__u64 address = next_thread_local(&reader->search, step);

	if (!address || read_user(fiber, sizeof(*fiber), (void *)address) ||
	    fiber->stack_words - 1 >= RUBY_MAX_STACK_SIZE ||
	    fiber->frame - fiber->stack > 8 * fiber->stack_words ||
	    read_user_word(fiber->thread + objects->layout.thread_context) != address)
		return 0;
	found_thread_local(&reader->search);
	objects->thread = fiber->thread;
	return 1;
}

/* A block belongs to the method of the nearest scope around it that has one. */
LOOP_STEP(ruby_find_method)
{
	struct ruby_reader *reader = ruby_reader();

	if (!reader)
		return 1;

	struct ruby_method *method = &reader->method;
	struct ruby_scope *scope = &reader->scope;

	if (scope->method && !read_user(method, sizeof(*method), (void *)scope->method)) {
		if ((method->flags & RUBY_KIND_MASK) == RUBY_SPECIAL_VARIABLES)
			read_user(method, sizeof(*method), (void *)method->class);
		if ((method->flags & RUBY_KIND_MASK) == RUBY_METHOD_ENTRY)
			return 1;
	}
	method->owner = method->definition = 0;
	return (scope->flags & RUBY_SCOPE_IS_OUTERMOST) ||
	       read_user(scope, sizeof(*scope), (void *)(scope->outer & ~3ULL) - 16);
}

__noinline __u64 ruby_c_method_key(void)
{
	struct ruby_reader *reader = ruby_reader();
	struct ruby_objects *objects = ruby_objects();

	if (!reader || !objects)
		return OBJECT_UNKNOWN;

	__u64 name = read_user_word(reader->method.definition + 32);
	__u64 identity =
		hash_add(hash_add(hash_add(reader->process, reader->method.definition), name),
			 reader->method.owner);
	__u64 key = recall_script_code(identity);

	if (key)
		return key;
	ruby_begin_code(objects, reader->method.owner, 0);
	if (!name || !ruby_open_string(ruby_symbol_string(objects, name)))
		return OBJECT_UNKNOWN;
	add_script_part(SCRIPT_NAME, objects->text, objects->text_size);
	return announce_script_code(identity);
}

static __always_inline __u64 ruby_announce_iseq(struct ruby_reader *reader,
						struct ruby_objects *objects, __u64 identity)
{
	const struct ruby_body *body = &reader->body;
	__u64 lines = reader->body_address + objects->layout.body_lines;
	__u64 later_positions = body->size > 54 ? body->size - 54 : 0;

	/* Ruby 3.1 has the line as a tagged number. */
	ruby_begin_code(objects, reader->method.owner,
			body->first_line >> (objects->layout.release == 31));
	if (!ruby_open_string(body->label))
		return OBJECT_UNKNOWN;
	add_script_part(SCRIPT_NAME, objects->text, objects->text_size);
	/* An array has the path as it was given, and the real one if there is such a file. */
	if (ruby_open_string(body->path) || ruby_open_string(ruby_element(body->path, 1)) ||
	    ruby_open_string(ruby_element(body->path, 0)))
		add_script_part(SCRIPT_FILE, objects->text, objects->text_size);

	__u64 index = read_user_word(lines + 24);

	if (index)
		add_script_part(SCRIPT_LINE_INDEX, index,
				later_positions ? 48 + (later_positions + 511) / 512 * 80
						: (body->size + 8ULL) / 9 * 8);
	add_script_part(SCRIPT_LINES, read_user_word(lines),
			(__u64)read_user_int(lines + 16) * RUBY_LINE_ENTRY_SIZE);
	return announce_script_code(identity);
}

/* Leaves a copy of the frame's body in the reader. */
__noinline __u64 ruby_iseq_key(void)
{
	struct ruby_reader *reader = ruby_reader();
	struct ruby_objects *objects = ruby_objects();

	if (!reader || !objects)
		return OBJECT_UNKNOWN;

	struct ruby_body *body = &reader->body;

	reader->body_address = read_user_word(reader->frame.iseq + 16);
	if (read_user(body, sizeof(*body), (void *)reader->body_address) ||
	    !ruby_open_string(body->label))
		return OBJECT_UNKNOWN;

	__u64 identity =
		hash_add(hash_add(reader->process, reader->frame.iseq), body->instructions);

	identity = hash_add(hash_add(identity, body->first_line << 32 | body->size), body->path);
	identity = hash_add(hash_add(identity, reader->method.owner), reader->method.definition);
	identity = hash_user_text(identity, objects->text, objects->text_size);
	return recall_script_code(identity) ?: ruby_announce_iseq(reader, objects, identity);
}

LOOP_STEP(ruby_next_frame)
{
	struct ruby_reader *reader = ruby_reader();
	struct ruby_objects *objects = ruby_objects();
	struct walk *walk = this_walk();

	if (!reader || !objects || !walk)
		return 1;

	struct ruby_context *fiber = &reader->context;
	struct ruby_frame *frame = &reader->frame;
	__u64 address = fiber->frame + (__u64)step * objects->layout.frame_size;

	reader->is_done = address >= fiber->stack + 8 * fiber->stack_words ||
			  walk->interpreted_count >= MAX_USER_FRAMES;
	if (reader->is_done || read_user(frame, sizeof(*frame), (void *)address) ||
	    read_user(&reader->scope, sizeof(reader->scope), (void *)frame->scope - 16))
		return 1;

	__u64 flags = reader->scope.flags, kind = flags & RUBY_FRAME_KIND;

	/* A top frame without instructions stands for an extension that is being loaded. */
	if (kind == RUBY_C_BLOCK_FRAME || kind == RUBY_DUMMY_FRAME ||
	    (kind == RUBY_TOP_FRAME && !frame->pc))
		return 0;
	LOOP(RUBY_MAX_NESTED_BLOCKS, RUBY_MAX_NESTED_BLOCKS, ruby_find_method, NULL);

	bool is_c = kind == RUBY_C_FRAME;
	__u64 key = is_c ? ruby_c_method_key() : ruby_iseq_key();
	__u64 position = (frame->pc - reader->body.instructions) / 8;

	/* Compiled code makes a frame in several steps, and sets its pc only before a call. */
	if (step || key != OBJECT_UNKNOWN || !walk->registers.interrupted)
		list_counted(walk, key, !is_c && position <= reader->body.size ? position : 0,
			     !is_c && (flags & RUBY_FRAME_ENTERS_LOOP));
	return 0;
}

static __always_inline bool ruby_list(struct walk *walk, const void *data, __u64 symbols)
{
	struct ruby_reader *reader = ruby_reader();
	struct ruby_objects *objects = ruby_objects();

	if (!reader || !objects)
		return false;
	objects->layout = *(const struct ruby_layout *)data;
	objects->symbols = symbols;
	objects->thread = 0;
	begin_thread_local_search(&reader->search);
	LOOP(THREAD_LOCAL_WORDS, THREAD_LOCAL_WORDS, ruby_find_context, NULL);

	/* Each call of the interpreter puts a tag on the native stack. */
	__u64 tag = reader->context.tag;

	if (!objects->thread || tag - walk->registers.value[REGISTER_SP] > RUBY_MAX_STACK_SIZE)
		return true;
	reader->process = process_key(typed_task());
	LOOP(RUBY_MAX_FRAMES, RUBY_MAX_FRAMES, ruby_next_frame, NULL);
	return end_counted_chain(walk, tag) && reader->is_done;
}
