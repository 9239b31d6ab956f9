/*
 * A file's unwind table comes some milliseconds after its first sample. A walk that stops for want
 * of one sends the registers, the stack's memory and the code mappings that these point into, and
 * user/record/objects/snapshots.c finishes it.
 */
#pragma once

#include "bpf/kernel/thinning.h"
#include "bpf/unwind/code.h"
#include "bpf/unwind/interpreted.h"

#define MAX_SNAPSHOTS_PER_SECOND 1000
#define MAX_SNAPSHOT_SIZE (64 << 10)
#define MAX_SEEN_MAPPINGS 48
#define MAX_MAPPING_SEARCHES 128
/* An epilogue's saved registers lie below the stack pointer. */
#define BELOW_STACK_POINTER 256

struct snapshot_taker {
	__u64 second, taken;
	__u64 lowest_code, stack_end;
	__u32 searches, seen_count;
	struct {
		__u64 start, size;
	} seen[MAX_SEEN_MAPPINGS];
	struct snapshot_event event;
	struct stack_page_event page;
};

PER_CPU(struct snapshot_taker, snapshot_taker)

/* Any word may be a return address. Returns the end of its mapping, if that was not seen yet. */
__noinline __u64 note_word(__u64 word)
{
	struct snapshot_taker *taker = snapshot_taker();
	struct mapping mapping;

	word &= CODE_ADDRESS_MASK;
	if (!taker || word < taker->lowest_code || word >> 48 ||
	    taker->searches >= MAX_MAPPING_SEARCHES)
		return 0;
	for (__u32 i = 0; i < MAX_SEEN_MAPPINGS && i < taker->seen_count; i++)
		if (word - taker->seen[i].start < taker->seen[i].size)
			return 0;
	taker->searches++;
	if (!find_mapping(FOR_SAMPLE, BPF_CORE_READ(current_task(), mm), word, &mapping))
		return 0;

	__u64 seen = taker->seen_count, code = taker->event.mapping_count;

	OPAQUE(seen);
	OPAQUE(code);
	if (seen >= MAX_SEEN_MAPPINGS)
		return 0;
	taker->seen[seen].start = mapping.start;
	taker->seen[seen].size = mapping.end - mapping.start;
	taker->seen_count++;
	if ((mapping.flags & VM_EXEC) && code < MAX_SNAPSHOT_MAPPINGS) {
		taker->event.mappings[code].start = word;
		taker->event.mapping_count++;
	}
	return mapping.end;
}

LOOP_STEP(note_register)
{
	struct walk *walk = this_walk();

	if (walk)
		note_word(walk->registers.value[step % UNWIND_REGISTER_COUNT]);
	return 0;
}

LOOP_STEP(note_stack_word)
{
	struct snapshot_taker *taker = snapshot_taker();

	if (taker)
		note_word(taker->page.words[step % STACK_PAGE_WORDS]);
	return 0;
}

LOOP_STEP(send_stack_page)
{
	struct snapshot_taker *taker = snapshot_taker();

	if (!taker || taker->page.address >= taker->stack_end)
		return 1;

	struct stack_page_event *page = &taker->page;
	__u64 size = SMALLEST_PAGE - page->address % SMALLEST_PAGE;

	if (size > taker->stack_end - page->address)
		size = taker->stack_end - page->address;
	page->header.size = size;
	OPAQUE(size);
	if (size > sizeof(page->words) || read_user(page->words, size, (void *)page->address) ||
	    !send_event(&page->header, offsetof(struct stack_page_event, words) + size, false))
		return 1;
	page->address += size;
	LOOP(size / 8, STACK_PAGE_WORDS, note_stack_word, NULL);
	return 0;
}

/* This also announces the files, so that their tables are all made at once. */
LOOP_STEP(describe_mapping)
{
	struct snapshot_taker *taker = snapshot_taker();
	struct walk *walk = this_walk();

	if (!taker || !walk)
		return 1;

	struct code_mapping *code = &taker->event.mappings[step % MAX_SNAPSHOT_MAPPINGS];

	if (find_code(code->start))
		*code = walk->code;
	else
		code->size = 0;
	return 0;
}

/* Sends the stack's memory, and returns the snapshot's key. 0 if none may be taken now. */
__noinline __u64 begin_snapshot(void)
{
	struct walk *walk = this_walk();
	__u64 start_stack = TASK_FIELD(typed_task(), mm, start_stack);
	__u64 start_code = TASK_FIELD(typed_task(), mm, start_code);
	struct snapshot_taker *taker = snapshot_taker();
	__u64 now = bpf_ktime_get_ns();

	if (!taker || !walk || !state.takes_snapshots || walk->takes_no_snapshot ||
	    ring_is_fuller_than(2))
		return 0;
	taker->taken = taker->second == now / NS_PER_SECOND ? taker->taken + 1 : 0;
	taker->second = now / NS_PER_SECOND;
	if (taker->taken >= MAX_SNAPSHOTS_PER_SECOND)
		return 0;

	__u64 key = hash_add(hash_add(EVENT_SNAPSHOT, now), bpf_get_smp_processor_id());
	__u64 sp = walk->registers.value[REGISTER_SP] & ~7ULL, in_page = sp % SMALLEST_PAGE;

	taker->searches = taker->seen_count = taker->event.mapping_count = taker->lowest_code = 0;
	taker->stack_end = note_word(sp);
	if (start_stack >= sp && start_stack < taker->stack_end)
		taker->stack_end = start_stack + 8;
	note_word(walk->registers.pc - !walk->registers.interrupted);
	/* Libraries lie above the program. Most numbers that are no addresses lie below it. */
	taker->lowest_code = start_code < sp ? start_code : 0;
	LOOP(UNWIND_REGISTER_COUNT, UNWIND_REGISTER_COUNT, note_register, NULL);
	taker->page.header = (struct event_header){ key, EVENT_STACK_PAGE };
	taker->page.address = sp - (in_page < BELOW_STACK_POINTER ? in_page : BELOW_STACK_POINTER);
	LOOP(MAX_SNAPSHOT_SIZE / SMALLEST_PAGE, MAX_SNAPSHOT_SIZE / SMALLEST_PAGE, send_stack_page,
	     NULL);
	return key;
}

/* Call it when the walk has stopped, before it gets frames beyond a gap. */
static __always_inline void take_snapshot(struct walk *walk)
{
	struct snapshot_taker *taker = snapshot_taker();
	struct interpreted_frames *list = interpreted();
	__u64 left = walk->interpreted_left, next = walk->chains[0].next;

	if (!taker || !list || walk->chain_count > 1 || walk->interpreted_cut ||
	    left > MAX_SNAPSHOT_ANCHORS || !(walk->snapshot = begin_snapshot()))
		return;

	struct snapshot_event *event = &taker->event;

	LOOP(event->mapping_count, MAX_SNAPSHOT_MAPPINGS, describe_mapping, NULL);
	event->header = (struct event_header){ walk->snapshot, EVENT_SNAPSHOT, left };
	event->frame_count = walk->frame_count;
	event->frame_limit = walk->frame_limit;
	event->has_placed_frames = walk->anchored_count > left || walk->counted_count;
	event->registers = walk->registers;
	OPAQUE(left);
	if (left > MAX_SNAPSHOT_ANCHORS)
		return;
	bpf_probe_read_kernel(event->anchors, left * 8, &list->anchors[next % MAX_USER_FRAMES]);
	send_event(&event->header, offsetof(struct snapshot_event, anchors) + left * 8, true);
}
