/* The runtime for CPython: tells BPF where a release keeps its frames, and names the code found. */
#include "record/runtimes/python/python.h"

#include <uchar.h>

#include "base/clock.h"
#include "base/text.h"
#include "record/objects/objects.h"
#include "symbolizer/elf/elf_symbols.h"
#include "symbolizer/index/builder.h"

/* Marks the version of a build without the GIL, whose objects have another layout. */
#define FREE_THREADED (UINT64_C(1) << 32)

/* The kinds of entry in a line table that move the line. */
enum {
	LINES_SAME_LINE = 10, /* 11 and 12 move it by one and two */
	LINES_NO_COLUMNS = 13,
	LINES_LONG = 14,
};

#define COMMON_LAYOUT                                                                  \
	.thread_next = 8, .frame_instruction = 56, .code_file = 112, .code_name = 128, \
	.code_lines = 136
#define LAYOUT_FROM_3_12                                                                   \
	.frame_previous = 8, .frame_owner = 70, .code_first_line = 68, .code_version = 92, \
	.ascii_data = 40, .compact_data = 56

/* For 64-bit builds with the GIL, by minor version. */
static const struct python_layout layouts[] = {
	[11] = { COMMON_LAYOUT, .runtime_interpreters = 40, .interpreter_threads = 16,
		 .thread_id = 152, .thread_cframe = 56, .cframe_frame = 8, .cframe_previous = 16,
		 .frame_code = 32, .frame_previous = 48, .frame_is_entry = 68, .frame_owner = 69,
		 .code_first_line = 72, .code_beginning = 168, .code_bytecode = 184,
		 .ascii_data = 48, .compact_data = 72 },
	[12] = { COMMON_LAYOUT, LAYOUT_FROM_3_12, .runtime_interpreters = 40,
		 .interpreter_threads = 72, .thread_id = 136, .thread_cframe = 56,
		 .code_beginning = 176, .code_bytecode = 192 },
	[13] = { COMMON_LAYOUT, LAYOUT_FROM_3_12, .runtime_interpreters = 632,
		 .interpreter_next = 7264, .interpreter_threads = 7344, .thread_id = 152,
		 .thread_frame = 72, .code_beginning = 184, .code_bytecode = 200 },
};

struct python_code {
	struct entry entry;
	char *name, *file;
	int first_line;
	size_t lines_size;
	uint8_t lines[];
};

extern const struct runtime python_runtime;

const struct python_layout *python_layout_of(uint64_t version)
{
	uint64_t major = version >> 24, minor = version >> 16 & 0xff;

	return major == 3 && minor < ARRAY_SIZE(layouts) && layouts[minor].thread_id
		       ? &layouts[minor]
		       : NULL;
}

/* Py_Version exists from 3.11, the first release whose frames can be read. */
static void detect(const struct elf_file *file, struct builder *builder)
{
	struct index_runtime *detected = &builder->header.runtime;
	uint64_t state = elf_symbol_address(file, "_PyRuntime");

	if (elf_symbol_address(file, "PyInit__greenlet"))
		*detected = (struct index_runtime){ RUNTIME_PYTHON, ROLE_SWITCHES_STACKS };
	if (!state)
		return;

	uint64_t version = elf_symbol_address(file, "Py_Version");

	*detected =
		(struct index_runtime){ RUNTIME_PYTHON, ROLE_INTERPRETER, .state_address = state };
	detected->version = version ? cursor_uint_at(elf_bytes_at(file, version), 0, 4) : 0;
	if (elf_symbol_address(file, "_Py_DecRefShared"))
		detected->version |= FREE_THREADED;
}

static bool attach_file(const struct index_runtime *detected, void *data)
{
	const struct python_layout *layout = python_layout_of(detected->version);

	if (layout)
		memcpy(data, layout, sizeof(*layout));
	return layout || detected->role != ROLE_INTERPRETER;
}

static bool runs_script(const char *function)
{
	return starts_with(function, "_PyEval_EvalFrameDefault");
}

static const char *advise_on_file(const struct index_runtime *detected)
{
	if (detected->role != ROLE_INTERPRETER || python_layout_of(detected->version))
		return NULL;
	return "A Python that is not CPython 3.11 to 3.13 with the GIL ran, and shows only native "
	       "frames.";
}

static int64_t take_line_change(struct cursor *table)
{
	uint32_t value = 0;

	for (unsigned shift = 0; shift < 32; shift += 6) {
		uint32_t byte = cursor_uint(table, 1);

		value |= (byte & 0x3f) << shift;
		if (!(byte & 0x40))
			break;
	}
	return value & 1 ? -(int64_t)(value >> 1) : value >> 1;
}

int64_t python_line_at(struct cursor table, int first_line, uint64_t offset)
{
	int64_t line = first_line;

	/* Only an entry's first byte has its top bit set, so the columns need no decoding. */
	for (uint64_t end = 0; table.left;) {
		unsigned first = cursor_uint(&table, 1), kind = first >> 3 & 0xf;

		if (!(first & 0x80))
			continue;
		if (kind == LINES_NO_COLUMNS || kind == LINES_LONG)
			line += take_line_change(&table);
		else if (kind >= LINES_SAME_LINE && kind < LINES_NO_COLUMNS)
			line += kind - LINES_SAME_LINE;
		end += (uint64_t)((first & 7) + 1) * PYTHON_CODE_UNIT;
		if (offset < end)
			return line;
	}
	return 0;
}

static char *to_utf8(const uint8_t *data, const struct python_text *text)
{
	struct cursor characters = cursor_over(data, text->size);
	size_t width =
		text->character_size == 2 || text->character_size == 4 ? text->character_size : 1;
	struct buf out = {};

	buf_truncate(&out, 0);
	while (characters.left) {
		char bytes[MB_LEN_MAX];
		size_t length = c32rtomb(bytes, cursor_uint(&characters, width), &(mbstate_t){});

		buf_add(&out, length > sizeof(bytes) ? "?" : bytes,
			length > sizeof(bytes) ? 1 : length);
	}
	return out.at;
}

static void destroy_code(struct entry *entry)
{
	free(((struct python_code *)entry)->name);
	free(((struct python_code *)entry)->file);
}

static void name_code(struct entry *entry, uint64_t offset, bool is_leaf, struct naming *naming)
{
	const struct python_code *code = (struct python_code *)entry;
	int64_t line = MAX(python_line_at(cursor_over(code->lines, code->lines_size),
					  code->first_line, offset),
			   0);

	naming->module = "[python]";
	naming_add(naming, (struct named_frame){ code->name, FRAME_JIT, code->file, line });
}

static void take_code(struct objects *objects, const struct event_header *header)
{
	const struct python_code_event *event = (const struct python_code_event *)header;

	if (registry_revive(&objects->all, event->header.key))
		return;

	size_t text_size = event->name.size + event->file.size;
	struct python_code *code =
		registry_add(&objects->all, event->header.key, &python_runtime.code.entry,
			     sizeof(*code) + event->header.size - text_size);

	code->entry.bytes += text_size;
	code->name = to_utf8(event->data, &event->name);
	code->file = to_utf8(event->data + event->name.size, &event->file);
	code->first_line = event->first_line;
	code->lines_size = event->header.size - text_size;
	memcpy(code->lines, event->data + text_size, code->lines_size);
}

const struct runtime python_runtime = {
	.detect = detect,
	.attach_file = attach_file,
	.take_event = take_code,
	.code = { { .destroy = destroy_code, .idle_limit_ns = 5 * MINUTE },
		  .name = name_code,
		  .is_interpreted = true },
	.runs_script = runs_script,
	.advise_on_file = advise_on_file,
};
