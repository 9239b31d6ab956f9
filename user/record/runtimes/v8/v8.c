/* The runtime for V8, the JavaScript engine of Node.js. bpf/runtimes/v8 unwinds its frames. */
#include "record/objects/core/runtime.h"
#include "record/runtimes/v8/builtins.h"
#include "record/runtimes/v8/code.h"
#include "record/runtimes/v8/functions.h"
#include "record/runtimes/v8/positions.h"
#include "record/runtimes/v8/wasm.h"
#include "symbolizer/elf/elf_symbols.h"

static uint64_t locate_bytecode_sizes(const struct elf_file *file)
{
	struct elf_section *section = elf_section_named(file, ".rodata");
	struct cursor bytes = elf_bytes_at(file, section ? section->header.sh_addr : 0);
	struct cursor sizes =
		section ? find_bytecode_sizes(cursor_split(&bytes, section->header.sh_size))
			: (struct cursor){};

	return sizes.left ? section->header.sh_addr +
				    (sizes.at - elf_bytes_at(file, section->header.sh_addr).at)
			  : 0;
}

static void detect(const struct elf_file *file, struct builder *builder)
{
	autovec span_vec described = claims_resolve(&builder->described);
	uint64_t start = 0, end = 0;

	for (size_t i = 1; i < described.len; i++) {
		if (described.at[i].start - span_end(&described.at[i - 1]) > end - start) {
			start = span_end(&described.at[i - 1]);
			end = described.at[i].start;
		}
	}
	if (end - start < V8_MIN_BUILTINS_SIZE ||
	    !elf_symbol_address(file, "_ZN2v87Isolate10GetCurrentEv"))
		return;
	builtins_add_rules(file, builder, start, end);
	builder->header.runtime =
		(struct index_runtime){ RUNTIME_V8, .state_address = locate_bytecode_sizes(file) };
}

static bool describe(const struct inquiry *inquiry, struct description *description)
{
	const struct v8_question *question = inquiry->question;
	struct heap heap = { inquiry->memory, inquiry->layout, inquiry };

	if ((question->kind <= V8_COMPILED && !question->identity) ||
	    (question->identity && function_identity(&heap, question->owner) != question->identity))
		return false;
	switch (question->kind) {
	case V8_INTERPRETED:
	case V8_UNPLACED:
		return describe_interpreted(&heap, question, description);
	case V8_WASM:
		return describe_wasm(&heap, question, description);
	case V8_REGEXP:
		description_add(description, "<regexp>", "", 0);
		return true;
	case V8_FRAMELESS:
		if (question->owner && !question->identity &&
		    describe_wasm(&heap, question, description))
			return true;
		return describe_compiled(&heap, question, description);
	default:
		return describe_compiled(&heap, question, description);
	}
}

static const struct runtime_reader reader = {
	.telltale = "v8dbg_SmiTag",
	.discover = v8_discover,
	.describe = describe,
};

const struct runtime v8_runtime = {
	.title = "V8",
	.programs = "node|nodejs",
	.detect = detect,
	.reader = &reader,
};
