/*
 * Perl's program. It lists the frames from the interpreter's stacks of contexts, of which sorts,
 * signals and tied variables begin new ones. A frame's offset is its line.
 */
#pragma once

#include "bpf/runtimes/perl/code.h"
#include "bpf/unwind/counted.h"
#include "bpf/unwind/runtime_kinds.h"
#include "bpf/unwind/thread_local.h"

#define PERL_MAX_CONTEXTS 4096
#define PERL_CONTEXT_SIZE 104
#define PERL_SORT_STACK 3
#define PERL_CALLBACK_STACK 10
#define PERL_LAST_STACK_TYPE 16

enum perl_context_type {
	PERL_NULL_CONTEXT = 0,
	PERL_BLOCK_CONTEXT = 2,
	PERL_SUB_CONTEXT = 9,
	PERL_FORMAT_CONTEXT = 10,
	PERL_EVAL_CONTEXT = 11,
};

#define PERL_CONTEXT_TYPE_MASK 0xf
#define PERL_SUB_IS_REPEATED 0x80 /* for a code block of a regular expression */
#define PERL_EVAL_IS_BLOCK 0xc0

struct perl_stack {
	__u64 values, contexts, previous, next;
	__s32 top, limit, top_sub, type;
};

struct perl_context {
	__u64 type, positions, statement, more[3];
	__u64 return_to, arguments, pad, sub;
};

struct perl_reader {
	struct thread_local_search search;
	struct perl_stack stack;
	struct perl_context context;
	__u64 statement, is_done;
};

PER_CPU(struct perl_reader, perl_reader)

/* The current statement, array of values and stack are neighbours, and the last has the second. */
static __always_inline bool perl_open_interpreter(struct perl_reader *reader, __u64 interpreter)
{
	for (int offset = 208; offset <= 224; offset += 16) {
		__u64 fields[3] = {};

		read_user(fields, sizeof(fields), (void *)(interpreter + offset));
		reader->statement = fields[0];
		if (fields[1] &&
		    !read_user(&reader->stack, sizeof(reader->stack), (void *)fields[2]) &&
		    reader->stack.values == fields[1] && reader->stack.type > 0 &&
		    reader->stack.type <= PERL_LAST_STACK_TYPE &&
		    reader->stack.top <= reader->stack.limit)
			return true;
	}
	reader->statement = 0;
	return false;
}

LOOP_STEP(perl_find_interpreter)
{
	struct perl_reader *reader = perl_reader();
	__u64 interpreter = reader ? next_thread_local(&reader->search, step) : 0;

	if (!interpreter || !perl_open_interpreter(reader, interpreter))
		return !reader;
	found_thread_local(&reader->search);
	return 1;
}

static __always_inline void perl_list_frame(struct perl_reader *reader, struct walk *walk,
					    enum perl_form form, __u64 sub, bool enters_loop)
{
	struct {
		__u32 unused, line;
		__u64 package, file;
	} statement = {};

	read_user(&statement, sizeof(statement),
		  (void *)(reader->statement + PERL_STATEMENT_LINE - 4));
	list_counted(walk, perl_code_key(form, sub, statement.file), statement.line, enters_loop);
	reader->statement = reader->context.statement;
}

LOOP_STEP(perl_next_context)
{
	struct perl_reader *reader = perl_reader();
	struct walk *walk = this_walk();

	if (!reader || !walk)
		return 1;

	struct perl_stack *stack = &reader->stack;
	struct perl_context *top = &reader->context;

	reader->is_done =
		(stack->top < 0 && !stack->previous) || walk->interpreted_count >= MAX_USER_FRAMES;
	if (reader->is_done)
		return 1;
	if (stack->top < 0)
		return read_user(stack, sizeof(*stack), (void *)stack->previous) != 0;
	if (read_user(top, sizeof(*top),
		      (void *)(stack->contexts + (__u64)stack->top-- * PERL_CONTEXT_SIZE)))
		return 1;

	__u8 flags = top->type, type = flags & PERL_CONTEXT_TYPE_MASK;
	bool is_sub = (type == PERL_SUB_CONTEXT && !(flags & PERL_SUB_IS_REPEATED)) ||
		      type == PERL_FORMAT_CONTEXT;
	enum perl_form form = PERL_FORM_COUNT;

	if (is_sub)
		form = PERL_SUB;
	else if (type == PERL_EVAL_CONTEXT && !(flags & PERL_EVAL_IS_BLOCK))
		form = PERL_FILE;
	else if (stack->top < 0 && type == PERL_NULL_CONTEXT && stack->type == PERL_SORT_STACK)
		form = PERL_SORT_BLOCK;
	/*
	 * The main program is a block. There is none in END blocks, or for a host that
	 * embeds Perl.
	 */
	else if (stack->top < 0 && type == PERL_BLOCK_CONTEXT && !stack->previous)
		form = PERL_MAIN;
	if (form == PERL_FORM_COUNT)
		return 0;

	/* A sub that native code has called returns nowhere. Nor does the last call in a bare
	 * block. */
	bool is_in_block = stack->type == PERL_SORT_STACK || stack->type == PERL_CALLBACK_STACK;

	perl_list_frame(reader, walk, form, is_sub ? top->sub : 0,
			is_in_block ? stack->top < 0 : form == PERL_MAIN || !top->return_to);
	return 0;
}

static __always_inline bool perl_list(struct walk *walk, const void *data, __u64 address)
{
	const struct perl_layout *layout = data;
	struct task_struct *task = typed_task();
	struct perl_code_reader *codes = perl_code_reader();
	struct perl_reader *reader = perl_reader();
	bool is_main_thread = TASK_FIELD(task, pid) == TASK_FIELD(task, tgid);

	if (!reader || !codes)
		return false;
	codes->layout = *layout;
	codes->process = process_key(task);
	reader->statement = 0;
	/* The thread-local variable came in 5.36. Before that, only the first thread is known. */
	if (layout->has_threads && layout->has_names_in_body) {
		begin_thread_local_search(&reader->search);
		LOOP(THREAD_LOCAL_WORDS, THREAD_LOCAL_WORDS, perl_find_interpreter, NULL);
	}
	if (!reader->statement && is_main_thread && layout->has_threads)
		perl_open_interpreter(reader, read_user_word(address));
	if (is_main_thread && !layout->has_threads &&
	    !read_user(&reader->stack, sizeof(reader->stack), (void *)read_user_word(address)))
		reader->statement = read_user_word(address + layout->current_statement);
	if (!reader->statement)
		return true;
	LOOP(PERL_MAX_CONTEXTS, PERL_MAX_CONTEXTS, perl_next_context, NULL);
	return end_counted_chain(walk, 0) && reader->is_done;
}

static __always_inline enum stack_end perl_step(void)
{
	return STACK_NOT_ITS_CODE;
}

INTERPRETING_RUNTIME(perl)
