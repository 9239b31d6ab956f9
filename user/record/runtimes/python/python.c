/* The runtime for CPython. bpf/runtimes/python lists its frames. */
#include "base/text.h"
#include "record/objects/scripts.h"
#include "record/runtimes/python/layout.h"
#include "record/runtimes/python/lines.h"
#include "symbolizer/elf/elf_symbols.h"
#include "symbolizer/unwind/functions.h"

#define LOOP "_PyEval_EvalFrameDefault"

/* Py_Version came in 3.11. Each release before it has a function that the last one lacks. */
static unsigned find_minor_version(const struct elf_file *file)
{
	uint64_t version = elf_symbol_address(file, "Py_Version");

	if (version)
		return cursor_uint_at(elf_bytes_at(file, version), 2, 1);
	if (elf_symbol_address(file, "Py_NewRef"))
		return 10;
	if (elf_symbol_address(file, "PyFrame_GetCode"))
		return 9;
	if (elf_symbol_address(file, "PyCode_NewWithPosOnlyArgs"))
		return 8;
	return elf_symbol_address(file, "_PyRuntime") ? 7 : 6;
}

static void detect(const struct elf_file *file, struct builder *builder)
{
	struct index_runtime *detected = &builder->header.runtime;
	uint64_t loop = elf_symbol_address(file, LOOP);

	if (elf_symbol_address(file, "PyInit__greenlet"))
		*detected = (struct index_runtime){ RUNTIME_PYTHON, ROLE_SWITCHES_STACKS };
	if (!loop)
		return;

	CLEANUP(functions_close) struct functions functions = functions_open(file, builder);
	uint64_t state = elf_symbol_address(file, "_PyRuntime");
	unsigned minor = find_minor_version(file);
	struct python_layout layout = {};

	*detected = (struct index_runtime){ RUNTIME_PYTHON, ROLE_INTERPRETER };
	snprintf(detected->version, sizeof(detected->version), "3.%u", minor);
	/* A debug build's objects begin with two more pointers. */
	if (python_find_layout(minor, elf_bytes_at(file, state), &layout) &&
	    (minor >= 13 || !elf_symbol_address(file, "_Py_PrintReferences")))
		detected->state_address = state;
	memcpy(detected->data, &layout, sizeof(layout));
	functions_name(&functions, loop, LOOP);
}

static enum loop_part part_of_loop(const char *function)
{
	if (is_function_named(function, LOOP))
		return LOOP_ENTRY;
	return starts_with(function, "_TAIL_CALL_") ? LOOP_BODY : LOOP_NONE;
}

static void name_script(const struct script_code *code, struct buf *function, struct buf *file)
{
	scripts_add_characters(function, code->parts[SCRIPT_NAME], code->form >> 2 & 7);
	scripts_add_characters(file, code->parts[SCRIPT_FILE], code->form >> 5);
}

static int64_t line_at(const struct script_code *code, uint64_t offset)
{
	return python_line_at(code->form & 3, code->parts[SCRIPT_LINES], code->first_line, offset);
}

const struct runtime python_runtime = {
	.title = "Python",
	.releases = "3.8 and later",
	.programs = "python*",
	.detect = detect,
	.name_script = name_script,
	.line_at = line_at,
	.part_of_loop = part_of_loop,
};
