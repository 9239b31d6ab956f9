/* The runtime for PHP. bpf/runtimes/php lists its frames. */
#include "base/text.h"
#include "bpf/runtimes/php/abi.h"
#include "record/objects/scripts.h"
#include "symbolizer/elf/elf_symbols.h"
#include "symbolizer/unwind/functions.h"

#define LOOP "execute_ex"
/* Built with GCC, the loop holds the code of the common instructions. Otherwise it calls them. */
#define MIN_JUMPING_LOOP_SIZE 4096

/* A release is known by the date of its interface for extensions, whose structures are these. */
static const struct release {
	const char *name, *interface;
	struct php_layout layout;
} releases[] = {
	{ "8.1", "20210902", { .current_frame = 488, 68, 72, 144 } },
	{ "8.2", "20220829", { .current_frame = 488, 80, 88, 152 } },
	{ "8.3", "20230831", { .current_frame = 488, 76, 80, 144 } },
	{ "8.4", "20240924", { .current_frame = 488, 96, 104, 168 } },
	{ "8.5", "20250925", { .current_frame = 512, 96, 104, 168 } },
};

/* Returns what follows "API" in a string such as "API20220829,NTS", or a failed cursor. */
static struct cursor find_interface(const struct elf_file *file)
{
	for (struct cursor rest = file->bytes; rest.left;) {
		const uint8_t *found = memmem(rest.at, rest.left, "API20", 5);

		rest = cursor_from(rest, found ? (size_t)(found - rest.at) + 3 : SIZE_MAX);
		if (cursor_uint_at(rest, 8, 1) == ',')
			return rest;
	}
	return (struct cursor){ .failed = true };
}

static void detect(const struct elf_file *file, struct builder *builder)
{
	struct index_runtime *detected = &builder->header.runtime;
	uint64_t loop = elf_symbol_address(file, LOOP);
	struct cursor interface = loop ? find_interface(file) : (struct cursor){};

	if (!interface.left)
		return;

	CLEANUP(functions_close) struct functions functions = functions_open(file, builder);
	uint64_t offset = elf_symbol_address(file, "executor_globals_offset");
	uint64_t state = offset ?: elf_symbol_address(file, "executor_globals");
	struct index_span body = functions_body(&functions, functions_at(&functions, loop));

	*detected = (struct index_runtime){ RUNTIME_PHP, ROLE_INTERPRETER };
	snprintf(detected->version, sizeof(detected->version), "of the year %.4s", interface.at);
	functions_name(&functions, loop, LOOP);
	for (size_t i = 0; i < ARRAY_SIZE(releases); i++) {
		struct php_layout layout = releases[i].layout;

		if (!cursor_starts_with(interface, releases[i].interface, 8))
			continue;
		layout.has_threads = offset;
		if (functions_at(&functions, loop).size >= MIN_JUMPING_LOOP_SIZE)
			layout.loop_body = (int64_t)(body.start - state);
		memcpy(detected->data, &layout, sizeof(layout));
		snprintf(detected->version, sizeof(detected->version), "%s", releases[i].name);
		detected->state_address = state;
	}
}

static void name_script(const struct script_code *code, struct buf *function, struct buf *file)
{
	autobuf struct buf name = {};

	scripts_add_text(file, code, SCRIPT_FILE);
	if (!scripts_add_text(&name, code, SCRIPT_NAME)->len) {
		buf_add_text(function, "<module>");
		return;
	}
	if (scripts_add_text(function, code, SCRIPT_OWNER)->len)
		buf_add_text(function, "::");
	/* What else a closure's name holds depends on the release. `f(...)` makes one named f. */
	if (code->form == PHP_CLOSURE && ends_with(name.at, "}"))
		buf_printf(function, "{closure at %d}", code->first_line);
	else
		buf_add_text(function, name.at);
}

static enum loop_part part_of_loop(const char *function)
{
	return is_function_named(function, LOOP) ? LOOP_ENTRY : LOOP_NONE;
}

const struct runtime php_runtime = {
	.title = "PHP",
	.releases = "8.1 to 8.5",
	.programs = "php*",
	.detect = detect,
	.name_script = name_script,
	.part_of_loop = part_of_loop,
};
