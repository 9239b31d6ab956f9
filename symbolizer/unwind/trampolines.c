#include "symbolizer/unwind/trampolines.h"

/* Code that is returned to without having made a call, and so is looked up one byte early. */
static const struct trampoline {
	uint16_t machine;
	enum unwind_kind kind;
	const char *name;
	size_t size;
	const char *code;
} trampolines[] = {
	/* mov $15, %rax; syscall */
	{ EM_X86_64, UNWIND_SIGNAL, "__restore_rt", 9, "\x48\xc7\xc0\x0f\0\0\0\x0f\x05" },
	/* mov x8, #139; svc #0 */
	{ EM_AARCH64, UNWIND_SIGNAL, "__kernel_rt_sigreturn", 8, "\x68\x11\x80\xd2\x01\0\0\xd4" },
	/* The bottom of a stack that glibc's makecontext() set up. */
	{ EM_X86_64, UNWIND_ROOT, "__start_context", 7, "\x48\x89\xdc\x48\x8b\x3c\x24" },
};

static void add_trampolines(const struct trampoline *trampoline, struct cursor code,
			    uint64_t address, const span_vec *described, struct builder *builder)
{
	for (struct cursor rest = code; rest.left;) {
		const uint8_t *found =
			memmem(rest.at, rest.left, trampoline->code, trampoline->size);

		if (!found)
			return;
		rest = cursor_from(rest, found - rest.at + 1);

		uint64_t start = address + (found - code.at), end = start + trampoline->size;

		/* The same bytes in the middle of a function are no root. */
		if (trampoline->kind == UNWIND_ROOT && spans_cover(described, start - 1))
			continue;
		builder_add_kind(builder, start - 1, end, trampoline->kind, RULE_OVERRIDE);
		claims_add(&builder->symbols, start - (trampoline->kind == UNWIND_ROOT), end,
			   builder_string(builder, trampoline->name), RANK_UNSIZED);
	}
}

void trampolines_add(const struct elf_file *file, struct builder *builder)
{
	autovec span_vec described = claims_resolve(&builder->described);

	for (size_t i = 0; i < ARRAY_SIZE(trampolines); i++) {
		if (trampolines[i].machine != file->header.e_machine)
			continue;
		vec_each(segment, &builder->segments)
			add_trampolines(&trampolines[i], elf_bytes_at(file, segment->address),
					segment->address, &described, builder);
	}
}
