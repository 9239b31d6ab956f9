/* The kernel's side of bpf/abi/places.h, and what the runtimes that use it share. */
#pragma once

#include "bpf/abi/places.h"
#include "bpf/unwind/code.h"

/* Keyed by process_key(). */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, MAX_RUNTIME_PROCESSES);
	__type(key, __u64);
	__type(value, struct runtime_process);
} runtime_processes SEC(".maps");

PER_CPU(struct place_event, place_event)

static __always_inline struct runtime_process *find_runtime_process(__u64 key)
{
	return bpf_map_lookup_elem(&runtime_processes, &key);
}

/* The runtime that has the code at this address of the current process, or RUNTIME_NATIVE. */
static __always_inline enum runtime_id runtime_with_code(struct walk *walk, __u64 address)
{
	__u64 key = process_key(typed_task());
	const struct runtime_process *process = find_runtime_process(key);

	/* A process that has only interpreted so far has no JIT code to be announced by. */
	if (!process && !walk->code.is_jit)
		announce_once(key, EVENT_JIT_PROCESS, NULL, 0, 0);
	if (!process || address - process->code_start >= process->code_size)
		return RUNTIME_NATIVE;
	return process->runtime;
}

/* Returns the key of the place that place_event() describes, or 0 if the ring has no room. */
__noinline __u64 announce_place(void)
{
	struct place_event *event = place_event();

	if (!event)
		return 0;

	__u64 key = event->process;

	for (int i = 0; i < QUESTION_WORDS; i++)
		key = hash_add(key, event->question[i]);
	event->header = (struct event_header){ key, EVENT_PLACE };
	return was_sent(key) || send_once(&event->header, sizeof(*event), state.awaits_places) ? key
											       : 0;
}

static __always_inline bool follows_call(__u64 address)
{
	return address >= SMALLEST_PAGE && ends_in_call(read_user_word(address - 8));
}

/* Whether the address lies in code, just after a call. It changes walk->code. */
static __always_inline bool is_return_address(__u64 address)
{
	return follows_call(address) && find_code(address - 1);
}

/* Moves the walk to a caller of which only these three registers are known. */
static __always_inline void return_to(struct walk *walk, __u64 pc, __u64 sp, __u64 fp)
{
	struct unwind_registers *registers = &walk->registers;

	registers->pc = pc & CODE_ADDRESS_MASK;
	registers->value[REGISTER_SP] = sp;
	registers->value[REGISTER_FP] = fp;
	registers->known = 1U << REGISTER_SP | 1U << REGISTER_FP;
	registers->interrupted = false;
	walk->after_jit_frame = true;
}

/* A word of the stack, or 0 if it cannot be read. */
static __always_inline __u64 stack_word(struct walk *walk, __u64 address)
{
	__u64 word = 0;

	if (!unwind_peek(&walk->memory, address, &word))
		unwind_read(&walk->memory, address, &word);
	return word;
}

/* Whether walk->runtime meets this sample for the first time. */
static __always_inline bool take_first_turn(struct walk *walk)
{
	__u32 bit = 1U << walk->runtime % 32, earlier = walk->listed_runtimes;

	walk->listed_runtimes |= bit;
	return !(earlier & bit);
}
