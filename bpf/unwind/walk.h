/*
 * The state of one sample's stack walk, and its view of user memory. The state is in per-CPU
 * memory, so that it lasts from one program to the next when they hand the walk over.
 */
#pragma once

#include "bpf/kernel/known_thread.h"
#include "bpf/kernel/mapping.h"
#include "bpf/unwind/user_registers.h"
#if VISITS_TASKS
#include "bpf/unwind/user_pages.h"
#endif

#define WINDOW_SIZE 1024
#define SMALLEST_PAGE 4096
#define KNOWN_FILES 16
#define MAX_CHAINS 4
#define MAX_COUNTED_CHAINS 2

/* A copy of part of the user stack. One large read costs about as much as a small one. */
struct unwind_memory {
	__u64 start, size;
	__u64 word; /* that load_stack_word() last read */
	__u8 bytes[WINDOW_SIZE];
};

/* What this CPU has looked up of a file. Each tag holds its key and a generation. */
struct known_file {
	__u64 announced_tag, table_tag;
	struct table_info table;
};

/* The listed frames of one interpreter, of which a thread can be in several at once. */
struct chain {
	__u32 next, end;
};

/* The same for an interpreter whose frames have no anchors. */
struct counted_chain {
	struct chain frames;
	__u64 runtime;
	__u64 witness; /* 0, or an address in the native stack that the frames belong to */
};

/* The part of the log that this CPU is filling. See bpf/programs/store.h. */
struct log_block {
	__u32 first, batch;
	__u64 used;			 /* 0 if it has no block */
	__u16 prints[LOG_BLOCK_ENTRIES]; /* a short hash of each entry's key */
};

struct walk {
	struct sample_key key;
	struct sample_value value;
	struct log_block block;
	__u64 is_claimed;
	__u64 hash;
	__u64 snapshot;	   /* the key of the snapshot that was taken, or 0 */
	__u64 started_at;  /* on the monotonic clock */
	__u32 tally;	   /* its number in the map of tallies */
	__u32 batch;	   /* when the sample began */
	__u32 frame_count; /* with the leaf */
	__u32 frame_limit;
	__u32 end;
	__u8 ring_was_full;
	__u8 is_unwinding; /* the walk follows unwind rules, and its end is not yet dealt with */
	__u8 awaits_table; /* it stopped at a file whose table is being made */
	__u8 takes_no_snapshot;
	__u8 after_jit_frame;
	__u8 closed_memory; /* enum jit_memory, of the address that find_code() has last refused */
	struct code_mapping code; /* that holds the pc */
	struct unwind_rule rule;

	__u16 runtime, role;   /* of the code that holds the pc */
	__u32 hand_overs;      /* to the programs of runtimes, so far */
	__u32 listed_runtimes; /* a bit for each that has listed its interpreted frames */

	/* An interpreter's frames wait for the native frame that runs them. */
	__u32 interpreted_count, chained_count; /* all that were listed, and those in a chain */
	__u32 anchored_count, interpreted_left; /* those that have anchors, and still wait */
	__u32 kept_room; /* taken from frame_limit, for the frames of counted chains */
	__u8 interpreted_cut, is_in_coroutine, chain_count, counted_count;
	struct chain chains[MAX_CHAINS];
	struct counted_chain counted[MAX_COUNTED_CHAINS];
	__u64 interpreter_state, interpreter_data[RUNTIME_DATA_SIZE / sizeof(__u64)];
	__u64 anchor_start, anchor_last; /* the stack addresses that a loop is looking at */

	__u16 rule_slots[RECENT_RULES] __attribute__((aligned(8)));
	struct known_file files[KNOWN_FILES];
	struct saved_registers saved;
	struct unwind_registers registers;
	struct mapping mapping, neighbour; /* for find_code(), whose stack frame must stay small */
	struct unwind_memory memory;
	struct stack_event stack;
	__u64 addresses[MAX_KERNEL_FRAMES];
};

PER_CPU(struct walk, this_walk)

/* For a LOOP_STEP whose context is the address of a pointer to the walk. */
#define walk_of(context) (BASIC_BPF ? this_walk() : *(struct walk **)(context))

static __always_inline void reset_walk(struct walk *walk)
{
	walk->key.leaf = (struct frame){};
	/* Stacks and objects share the marks, so their hashes must start apart. */
	walk->hash = GOLDEN_RATIO;
	walk->snapshot = walk->frame_count = 0;
	walk->frame_limit = MAX_KERNEL_FRAMES - 1; /* and one for a gap */
	walk->end = STACK_WHOLE;
	walk->is_unwinding = walk->awaits_table = walk->after_jit_frame = false;
	walk->hand_overs = walk->listed_runtimes = walk->chain_count = 0;
	walk->interpreted_count = walk->chained_count = walk->anchored_count = 0;
	walk->interpreted_left = walk->kept_room = 0;
	walk->interpreted_cut = walk->is_in_coroutine = walk->counted_count = 0;
}

/* Lets the next sample on this CPU use the walk. */
static __always_inline void release_walk(struct walk *walk)
{
	asm volatile("" ::: "memory");
	if (walk)
		walk->is_claimed = 0;
}

static __always_inline void count_loss(const struct walk *walk, enum sample_loss loss)
{
	struct tally *tally = find_tally(walk->tally);

	if (tally)
		tally->lost[loss]++;
}

#if VISITS_TASKS
#define probe_user(to, size, from) \
	bpf_probe_read_kernel(to, size, (void *)fetch_user((__u64)(from), size, false))
#define probe_user_text(to, size, from) \
	bpf_probe_read_kernel_str(to, size, (void *)fetch_user((__u64)(from), size, true))
#else
#define probe_user bpf_probe_read_user
#define probe_user_text bpf_probe_read_user_str
#endif

/*
 * All reads of user memory go through these two. On a kernel where they can deadlock, the recorder
 * sets frame_pointers_only, and the verifier then drops the calls as dead code.
 */
static __always_inline long read_user(void *to, __u64 size, const void *from)
{
	return config.frame_pointers_only ? -1 : probe_user(to, size, from);
}

static __always_inline long read_user_text(void *to, __u64 size, const void *from)
{
	return config.frame_pointers_only ? -1 : probe_user_text(to, size, from);
}

/* 0 if it cannot be read. */
static __always_inline __u64 read_user_word(__u64 address)
{
	__u64 word = 0;

	read_user(&word, sizeof(word), (void *)address);
	return word;
}

/* The same for four bytes. */
static __always_inline __u32 read_user_int(__u64 address)
{
	__u32 value = 0;

	read_user(&value, sizeof(value), (void *)address);
	return value;
}

/* A field in a copy of a structure. */
#define FIELD(type, copy, offset) (*(type *)((copy) + (offset)))

/* Reads into walk->memory.word. False if the address cannot be read. */
__noinline int load_stack_word(__u64 address)
{
	struct walk *walk = this_walk();

	if (!walk)
		return false;

	struct unwind_memory *memory = &walk->memory;
	__u64 offset = address - memory->start;

	if (offset >= memory->size || offset + 8 > memory->size) {
		/* Saved registers lie just below the return address, which is read first. */
		__u64 start =
			address - (address % SMALLEST_PAGE < 64 ? address % SMALLEST_PAGE : 64);
		__u64 size = SMALLEST_PAGE - start % SMALLEST_PAGE;

		OPAQUE(size);
		if (size > WINDOW_SIZE)
			size = WINDOW_SIZE;
		memory->size = 0;
		offset = address - start;
		if (offset + 8 > size || read_user(memory->bytes, size, (void *)start))
			return false;
		memory->start = start;
		memory->size = size;
	}
	OPAQUE(offset);
	if (offset > WINDOW_SIZE - 8)
		return false;
	memory->word = *(__u64 *)(memory->bytes + offset);
	return true;
}

static __always_inline bool unwind_read(struct unwind_memory *memory, __u64 address, __u64 *value)
{
	if (!load_stack_word(address))
		return false;
	*value = memory->word;
	return true;
}

static __always_inline bool unwind_peek(struct unwind_memory *memory, __u64 address, __u64 *value)
{
	__u64 offset = address - memory->start;

	OPAQUE(offset);
	if (offset > WINDOW_SIZE - 8 || offset + 8 > memory->size)
		return false;
	*value = *(__u64 *)(memory->bytes + offset);
	return true;
}

static __always_inline const union unwind_cell *unwind_cell_at(void *arena, __u32 index)
{
	return bpf_map_lookup_elem(arena, &index);
}

/* Adds the next frame towards the root. False if there is no room for it. */
static __always_inline bool add_frame(struct walk *walk, __u64 object, __u64 offset)
{
	__u64 index = walk->frame_count;

	if (index >= walk->frame_limit)
		return false;
	walk->frame_count++;
	if (!index--) {
		walk->key.leaf = (struct frame){ object, offset };
		return true;
	}
	OPAQUE(index);
	if (index >= MAX_KERNEL_FRAMES + MAX_USER_FRAMES)
		return false;
	walk->stack.frames[index] = (struct frame){ object, offset };
	walk->hash = hash_add(walk->hash + object, offset);
	return true;
}
