/* Finds the method that JIT code belongs to, and gives it a frame. */
#pragma once

#include "bpf/runtimes/dotnet/abi.h"
#include "bpf/unwind/places.h"
#include "bpf/unwind/script_code.h"

#define DOTNET_MAP_LEVELS 5
#define DOTNET_MAX_FRAGMENTS 16
#define DOTNET_MAX_MAP_WORDS 2048
#define DOTNET_BYTES_PER_MAP_WORD 256
#define DOTNET_BYTES_PER_NIBBLE 32

#define DOTNET_SECTION_IS_COLLECTIBLE 1
#define DOTNET_SECTION_IS_HEAP 2
#define DOTNET_LAST_STUB_KIND 15
#define DOTNET_IS_DYNAMIC 7
#define DOTNET_TOKEN_BITS 12

struct dotnet_finder {
	struct dotnet_process process;
	__u64 key;     /* of the process */
	__u64 stamp;   /* changes when frames must be announced again */
	__u64 address; /* that is looked for */
	__u64 fragment, section;
	__u64 heap_base, heap_map, start;
	struct frame frame;
	__u32 may_be_freed, has_failed;
};

PER_CPU(struct dotnet_finder, dotnet_finder)

/*
 * Code is written through a second mapping, so a page of it is in memory only once it has run.
 * This reads as much of a word as is there, and sets `has_failed` if that is less than `needed`.
 */
__noinline __u64 dotnet_read_code(__u64 address, __u64 needed)
{
	struct dotnet_finder *finder = dotnet_finder();
	__u64 word = 0, in_page = SMALLEST_PAGE - address % SMALLEST_PAGE;

	if (!finder || !read_user(&word, sizeof(word), (void *)address))
		return word;
	finder->has_failed |=
		in_page < needed || in_page >= sizeof(word) ||
		read_user(&word, sizeof(word), (void *)(address + in_page - sizeof(word)));
	return word >> 8 * (sizeof(word) - in_page) % 64;
}

LOOP_STEP(dotnet_next_fragment)
{
	struct dotnet_finder *finder = dotnet_finder();
	__u64 fragment[4] = {}; /* the next one, its start, its end and its section */

	if (!finder || read_user(fragment, sizeof(fragment), (void *)(finder->fragment & ~1ULL)))
		return 1;
	finder->fragment = fragment[0];
	if (finder->address >= fragment[1] && finder->address < fragment[2])
		finder->section = fragment[DOTNET_FRAGMENT_SECTION / 8];
	return finder->section != 0;
}

/* The map of ranges is a tree, with a byte of the address for each level. */
static __always_inline void dotnet_find_section(struct dotnet_finder *finder)
{
	__u64 node = finder->process.range_map;

	for (int level = 0; level < DOTNET_MAP_LEVELS; level++)
		node = read_user_word((node & ~1ULL) +
				      8 * (finder->address >> (49 - 8 * level) & 0xff));
	finder->fragment = node;
	finder->section = 0;
	LOOP(DOTNET_MAX_FRAGMENTS, DOTNET_MAX_FRAGMENTS, dotnet_next_fragment, NULL);
}

/*
 * A heap's map has a nibble for each 32 bytes, which says where in them a method starts. From .NET
 * 10, a word that one method covers has that method's start instead.
 */
LOOP_STEP(dotnet_next_map_word)
{
	struct dotnet_finder *finder = dotnet_finder();

	if (!finder)
		return 1;

	__u64 offset = finder->address - finder->heap_base, best = 0;
	__u64 number = offset / DOTNET_BYTES_PER_MAP_WORD - step;
	__u32 word = read_user_int(finder->heap_map + 4 * number);

	if ((word & 0xf) > 8) {
		finder->start = finder->heap_base + (word & ~0xf) + 4ULL * ((word & 0xf) - 9);
		return 1;
	}
	for (__u64 i = 0; word && i < 8; i++) {
		__u64 nibble = word >> (28 - 4 * i) & 0xf;
		__u64 start = number * DOTNET_BYTES_PER_MAP_WORD + i * DOTNET_BYTES_PER_NIBBLE +
			      4 * nibble - 4;

		best = nibble && start <= offset ? finder->heap_base + start : best;
	}
	finder->start = best;
	return best || !number;
}

/* Returns the header of the method at finder->address, and sets `start`. 0 if that is a stub. */
__noinline __u64 dotnet_find_header(void)
{
	struct dotnet_finder *finder = dotnet_finder();

	if (!finder)
		return 0;
	finder->has_failed = false;
	dotnet_find_section(finder);

	__u32 flags = read_user_int(finder->section + DOTNET_SECTION_FLAGS);
	__u64 heap = read_user_word(finder->section + DOTNET_SECTION_HEAP);

	finder->may_be_freed = (flags & DOTNET_SECTION_IS_COLLECTIBLE) || !finder->section;
	if (!(flags & DOTNET_SECTION_IS_HEAP))
		return 0;
	finder->heap_base = read_user_word(heap + DOTNET_HEAP_BASE);
	finder->heap_map = read_user_word(heap + DOTNET_HEAP_MAP);
	finder->start = 0;
	LOOP(DOTNET_MAX_MAP_WORDS, DOTNET_MAX_MAP_WORDS, dotnet_next_map_word, NULL);

	__u64 header = finder->start ? dotnet_read_code(finder->start - 8, 8) : 0;

	return header > DOTNET_LAST_STUB_KIND ? header : 0;
}

/*
 * In .NET 8 a type has the module that it was loaded for. If that is not its own, as for
 * List<Cart>, its own is in the last of some optional slots: two in the type, and the rest after
 * its vtable.
 */
static __always_inline __u64 dotnet_8_module_slot(__u64 type, __u32 flags)
{
	__u64 slot = (flags & 1) + (flags >> 1 & 1) + (flags >> 2 & 1) + (flags >> 3 & 1);
	__u64 vtable_words = ((__u16)read_user_int(type + 12) + 7) / 8;

	if (!(flags & 0x10))
		return DOTNET_TYPE_MODULE;
	if ((flags & 0xf) == 2)
		slot = 0;
	return 48 + 8 * (slot + (slot >= 2 ? vtable_words : 0));
}

/* `name` is 0 unless the method is a dynamic one. */
static __always_inline int dotnet_name_by_form(struct dotnet_finder *finder, __u32 form, __u64 name)
{
	begin_script_code(RUNTIME_DOTNET, form, 0);
	if (name)
		add_script_part(SCRIPT_NAME, name, UNTIL_NUL);
	finder->frame = (struct frame){ announce_script_code(RUNTIME_DOTNET) };
	return 0;
}

/* Sets finder->frame. */
__noinline int dotnet_name_method(__u64 method)
{
	struct dotnet_finder *finder = dotnet_finder();
	struct place_event *event = place_event();

	if (!finder || !event)
		return 0;

	const struct dotnet_process *process = &finder->process;
	__u64 head = read_user_word(method);

	if ((head >> 8 * DOTNET_METHOD_FLAGS & 7) == DOTNET_IS_DYNAMIC)
		return dotnet_name_by_form(finder, DOTNET_DYNAMIC_METHOD,
					   read_user_word(method + process->dynamic_name));

	__u64 chunk =
		method - DOTNET_CHUNK_SIZE - 8 * (head >> 8 * DOTNET_METHOD_CHUNK_INDEX & 0xff);
	__u64 type = read_user_word(chunk), mask = (1 << DOTNET_TOKEN_BITS) - 1;
	__u64 canonical = process->is_release_8 ? read_user_word(type + 40) : 0;

	type = canonical & 2 ? canonical & ~3ULL : type;

	__u32 flags = read_user_int(type + DOTNET_TYPE_FLAGS);
	__u64 image =
		read_user_word(type + (process->is_release_8 ? dotnet_8_module_slot(type, flags)
							     : DOTNET_TYPE_MODULE));

	for (int i = 0; i < DOTNET_MAX_IMAGE_STEPS && process->image_steps[i]; i++)
		image = read_user_word(image + process->image_steps[i]);
	if (!image)
		return dotnet_name_by_form(finder, DOTNET_GENERATED_CODE, 0);

	__u32 type_row = flags >> (process->is_release_8 ? 16 : 8);

	__builtin_memset(event->question, 0, sizeof(event->question));
	event->process = finder->key;
	*(struct dotnet_question *)event->question = (struct dotnet_question){
		.image = image,
		/* Other images stay for good, and their first page need not be in memory. */
		.stamp = finder->may_be_freed
				 ? read_user_int(image + read_user_int(image + 0x3c) + 8)
				 : 0,
		.method = (read_user_int(chunk + DOTNET_CHUNK_TOKEN_RANGE) & mask)
				  << DOTNET_TOKEN_BITS |
			  (head & mask),
		.type = type_row == 0xffff ? DOTNET_TYPE_IS_UNKNOWN : type_row,
	};
	finder->frame = (struct frame){ OBJECT_PLACE, announce_place() };
	return 0;
}
