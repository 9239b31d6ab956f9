/*
 * The readers of Java's and Node's memory. The input is a layout, a question, and memory that
 * repeats at every address, so that any pointer leads somewhere. All three come from the target.
 */
#include "fuzz.h"

#include "record/objects/places.h"
#include "record/runtimes/runtimes.h"

#define SOME_ADDRESS 0x100000
#define ALLOWANCE (1U << 20)
#define LAYOUT_SIZE 384

static size_t fetch(void *source, void *bytes, size_t size, uint64_t address)
{
	const struct cursor *memory = source;

	for (size_t done = 0, part; done < size; done += part) {
		size_t offset = (address + done) % memory->left;

		part = MIN(size - done, memory->left - offset);
		memcpy((char *)bytes + done, memory->at + offset, part);
	}
	return size;
}

static void begin(struct target_memory *memory)
{
	memory_begin(memory);
	memory->allowance = ALLOWANCE;
}

static void discover(const struct runtime_reader *reader, struct target_memory *memory)
{
	struct discovery found = {};
	struct image image;

	begin(memory);
	if (!image_open(&image, memory, SOME_ADDRESS))
		image = (struct image){ memory,
					0,
					SOME_ADDRESS,
					SOME_ADDRESS + 64,
					SOME_ADDRESS + 128,
					.frame_index = SOME_ADDRESS };
	image_symbol(&image, reader->telltale);
	reader->discover(&image, &found);
}

/* The recorder must take any bytes from the reader, and all that a sound reader sends. */
static void keep(const struct runtime_reader *reader, struct cursor any, const struct buf *sound)
{
	struct registry objects = {};
	struct places places;

	places_init(&places, &objects, (struct registry){});
	places_add(&places, 1, reader, any);
	if (sound->len && !places_add(&places, 2, reader, cursor_over(sound->at, sound->len)))
		abort();
	places_free(&places);
	registry_free(&objects);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	static struct target_memory memory = { fetch };
	struct cursor input = cursor_over(bytes, size);
	uint64_t layout[READER_LAYOUT_WORDS] = {}, question[QUESTION_WORDS];
	unsigned choice = cursor_uint(&input, 8);
	const struct runtime_reader *reader =
		runtime_calls.reader_of(choice & 1 ? RUNTIME_V8 : RUNTIME_HOTSPOT);
	CLEANUP(memo_free) struct memo memo = {};
	struct inquiry inquiry = { &memory, 0, layout, question, &memo };
	autovec struct description description = {};

	for (size_t i = 0; i < QUESTION_WORDS; i++)
		question[i] = cursor_uint(&input, 8);
	for (size_t i = 0; i < LAYOUT_SIZE / 8; i++)
		layout[i] = cursor_uint(&input, 8);
	if (input.left < MEMORY_LINE_SIZE)
		return 0;
	memory.source = &input;
	memory_refresh(&memory);
	if (choice & 2)
		discover(reader, &memory);
	begin(&memory);
	reader->describe(&inquiry, &description);
	keep(reader, input, &description.bytes);
	return 0;
}
