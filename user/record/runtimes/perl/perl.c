/* The runtime for Perl 5. bpf/runtimes/perl lists its frames. */
#include "base/text.h"
#include "bpf/runtimes/perl/abi.h"
#include "record/objects/scripts.h"
#include "symbolizer/elf/elf_symbols.h"
#include "symbolizer/unwind/functions.h"

#define LOOP "Perl_runops_standard"
#define OLDEST 32
#define NEWEST 44

static void detect(const struct elf_file *file, struct builder *builder)
{
	struct index_runtime *detected = &builder->header.runtime;
	uint64_t loop = elf_symbol_address(file, LOOP);

	if (!loop)
		return;

	CLEANUP(functions_close) struct functions functions = functions_open(file, builder);
	unsigned minor =
		cursor_uint_at(elf_bytes_at(file, elf_symbol_address(file, "PL_version")), 0, 1);
	uint64_t stack = elf_symbol_address(file, "PL_curstackinfo");
	struct perl_layout layout = { (int64_t)(elf_symbol_address(file, "PL_curcop") - stack),
				      .has_threads = !stack, .has_names_in_body = minor >= 36 };

	*detected = (struct index_runtime){ RUNTIME_PERL, ROLE_INTERPRETER };
	snprintf(detected->version, sizeof(detected->version), "5.%u", minor);
	memcpy(detected->data, &layout, sizeof(layout));
	if (minor >= OLDEST && minor <= NEWEST)
		detected->state_address = stack ?: elf_symbol_address(file, "PL_curinterp");
	functions_name(&functions, loop, LOOP);
}

static struct buf *add_name(struct buf *text, const struct script_code *code, enum script_part part)
{
	struct cursor name = code->parts[part];
	bool is_utf8 = cursor_uint_at(name, name.left - 1, 1) & 1;

	name.left -= MIN(name.left, PERL_KEY_TRAILER);
	if (is_utf8)
		return scripts_add_text(text, code, part);
	scripts_add_characters(text, name, 1);
	return text;
}

static void name_script(const struct script_code *code, struct buf *function, struct buf *file)
{
	static const char *const names[PERL_FORM_COUNT] = {
		[PERL_SUB] = "",
		[PERL_MAIN] = "<main>",
		[PERL_FILE] = "<module>",
		[PERL_SORT_BLOCK] = "<sort block>",
	};

	/* Each eval of a string has its own number, which differs between runs. */
	if (cursor_starts_with(code->parts[SCRIPT_FILE], "(eval ", 6))
		buf_add_text(file, "<eval>");
	else
		scripts_add_text(file, code, SCRIPT_FILE);
	if (add_name(function, code, SCRIPT_OWNER)->len)
		buf_add_text(function, "::");
	buf_add_text(add_name(function, code, SCRIPT_NAME), names[code->form % PERL_FORM_COUNT]);
	if (code->first_line && ends_with(function->at, "__ANON__"))
		buf_printf(function, " at %d", code->first_line);
}

static enum loop_part part_of_loop(const char *function)
{
	return is_function_named(function, LOOP) || is_function_named(function, "Perl_runops_debug")
		       ? LOOP_ENTRY
		       : LOOP_NONE;
}

const struct runtime perl_runtime = {
	.title = "Perl",
	.releases = "5.32 to 5.44",
	.programs = "perl*",
	.detect = detect,
	.name_script = name_script,
	.part_of_loop = part_of_loop,
	/* An eval in a sub that native code has called runs the rest of that sub in a new loop. */
	.has_spare_loops = true,
};
