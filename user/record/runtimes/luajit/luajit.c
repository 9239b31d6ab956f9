/* The runtime for LuaJIT. bpf/runtimes/luajit adds its frames. */
#include "bpf/runtimes/luajit/abi.h"
#include "record/objects/scripts.h"
#include "symbolizer/elf/elf_symbols.h"
#include "symbolizer/unwind/functions.h"

#define MIN_INTERPRETER_SIZE (12U << 10)

/* The interpreter is a large function with one rule from its first instruction to its last. */
static bool is_interpreter(const struct functions *functions, struct index_span function)
{
	if (function.size < MIN_INTERPRETER_SIZE ||
	    functions_body(functions, function).size != function.size)
		return false;

	const struct unwind_rule *rule = functions_rule_at(functions, function.start);

	if (elf_is_arm64(functions->file))
		return rule->cfa_register == DWARF_ARM64_FP && rule->cfa_offset == 16;
	/* Unlike compiled code, it pushes the frame pointer first and then rbx. */
	return rule->cfa_register == DWARF_X86_RSP && rule->cfa_offset == LUAJIT_X86_FRAME_SIZE &&
	       rule->saved_offset[UNWIND_FP] == -16 && rule->saved_offset[UNWIND_AUX] == -24;
}

static void detect(const struct elf_file *file, struct builder *builder)
{
	struct index_runtime *detected = &builder->header.runtime;

	if (!elf_symbol_address(file, "luaJIT_setmode"))
		return;

	CLEANUP(functions_close) struct functions functions = functions_open(file, builder);

	*detected = (struct index_runtime){ RUNTIME_LUAJIT, ROLE_INTERPRETER,
					    .version = "of this build" };
	vec_each(function, &functions.all) {
		if (!is_interpreter(&functions, *function))
			continue;
		builder_add_kind(builder, function->start, span_end(function), UNWIND_OF_RUNTIME,
				 RULE_OVERRIDE);
		claims_add(&builder->symbols, function->start, span_end(function),
			   builder_string(builder, "lj_vm"), RANK_UNSIZED);
		detected->state_address = function->start;
	}
}

/*
 * Lua's functions have no names. A traceback takes one from the call, which a tail call
 * falsifies.
 */
static void name_script(const struct script_code *code, struct buf *function, struct buf *file)
{
	if (code->first_line)
		buf_printf(function, "<function at %d>", code->first_line);
	else
		buf_add_text(function, "<module>");
	if (!scripts_add_text(file, code, SCRIPT_FILE)->len)
		buf_add_text(file, "<eval>");
}

/*
 * The offset is the number of the next instruction. The function's header, number 0, has no
 * line.
 */
static int64_t line_at(const struct script_code *code, uint64_t offset)
{
	size_t size = MIN(code->form, 4);

	return code->first_line + (offset < 2 ? 0
					      : (int64_t)cursor_uint_at(code->parts[SCRIPT_LINES],
									(offset - 2) * size, size));
}

const struct runtime luajit_runtime = {
	.title = "LuaJIT",
	.releases = "2.1 with 64-bit pointers",
	.programs = "luajit*",
	.detect = detect,
	.name_script = name_script,
	.line_at = line_at,
};
