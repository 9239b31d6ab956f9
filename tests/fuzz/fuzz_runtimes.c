/*
 * The readers of runtimes' memory. The input is a layout, a question, and memory that
 * repeats at every address, so that any pointer leads somewhere. All three come from the target.
 */
#include "fuzz.h"

#include "record/objects/places/places.h"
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
static void keep(enum runtime_id id, struct cursor any, const struct buf *sound)
{
	struct registry objects = {};
	struct places places;

	places_init(&places, &objects, (struct registry){});
	places_add(&places, 1, id, any);
	if (sound->len && !places_add(&places, 2, id, cursor_over(sound->at, sound->len)))
		abort();
	places_free(&places);
	registry_free(&objects);
}

/* BPF copies an interpreter's names and lines as they are. */
static void name_script(const struct runtime *runtime, const uint64_t *numbers, struct cursor bytes)
{
	struct script_code code = { .form = (uint8_t)numbers[0], .first_line = (int)numbers[1] };
	autobuf struct buf function = {}, file = {};

	for (int part = 0; part < SCRIPT_PART_COUNT; part++)
		code.parts[part] = cursor_split(&bytes, (uint8_t)(numbers[2] >> 8 * part));
	if (runtime->name_script)
		runtime->name_script(&code, &function, &file);
	if (runtime->line_at)
		runtime->line_at(&code, (uint16_t)numbers[3]);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	static struct target_memory memory = { fetch };
	struct cursor input = cursor_over(bytes, size);
	uint64_t layout[READER_LAYOUT_WORDS] = {}, question[QUESTION_WORDS];
	unsigned choice = cursor_uint(&input, 8);
	enum runtime_id id = 1 + (choice >> 2) % (RUNTIME_COUNT - 1);
	const struct runtime_reader *reader = runtime_calls.reader_of(id);
	CLEANUP(memo_free) struct memo memo = {};
	struct inquiry inquiry = { &memory, 0, layout, question, &memo };
	autovec struct description description = {};

	for (size_t i = 0; i < QUESTION_WORDS; i++)
		question[i] = cursor_uint(&input, 8);
	for (size_t i = 0; i < LAYOUT_SIZE / 8; i++)
		layout[i] = cursor_uint(&input, 8);
	if (input.left < MEMORY_LINE_SIZE)
		return 0;
	name_script(runtime_by_id(all_runtimes, id), question, input);
	if (!reader)
		return 0;
	memory.source = &input;
	memory_refresh(&memory);
	if (choice & 2)
		discover(reader, &memory);
	begin(&memory);
	reader->describe(&inquiry, &description);
	keep(id, input, &description.bytes);
	return 0;
}
