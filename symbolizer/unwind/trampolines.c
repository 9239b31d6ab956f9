#include "symbolizer/unwind/trampolines.h"

/* Code that is returned to without having made a call, and so is looked up one byte early. */
static const struct trampoline {
	uint16_t machine;
	enum unwind_kind kind;
	const char *name;
	size_t size;
	const char *code;
	size_t lead; /* how much of `code` comes before the trampoline, only to recognize it */
} trampolines[] = {
	/* mov $15, %rax; syscall */
	{ EM_X86_64, UNWIND_SIGNAL, "__restore_rt", 9, "\x48\xc7\xc0\x0f\0\0\0\x0f\x05" },
	/* mov x8, #139; svc #0 */
	{ EM_AARCH64, UNWIND_SIGNAL, "__kernel_rt_sigreturn", 8, "\x68\x11\x80\xd2\x01\0\0\xd4" },
	/* The bottom of a stack that glibc's makecontext() set up. */
	{ EM_X86_64, UNWIND_ROOT, "__start_context", 7, "\x48\x89\xdc\x48\x8b\x3c\x24" },
	{ EM_AARCH64, UNWIND_ROOT, "__startcontext", 8, "\xe0\x03\x13\xaa\xc0\xf9\xff\xb5" },
	/*
	 * That of a stack from Boost.Context, and so of PHP's fibers. Its trampoline comes
	 * before.
	 */
	{ EM_X86_64, UNWIND_ROOT, "make_fcontext", 7, "\x55\xff\xe3\x48\x31\xff\xe8", 3 },
	{ EM_X86_64, UNWIND_ROOT, "make_fcontext", 10, "\x55\xff\xe3\xf3\x0f\x1e\xfa\x48\x31\xff",
	  3 },
	{ EM_AARCH64, UNWIND_ROOT, "make_fcontext", 12,
	  "\x01\x4c\0\xf9\xc0\x03\x5f\xd6\0\0\x80\xd2", 8 },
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

		uint64_t end = address + (found - code.at) + trampoline->size;
		uint64_t start = end - trampoline->size + trampoline->lead;

		/* The same bytes in the middle of a function are no root. */
		if (trampoline->kind == UNWIND_ROOT && !trampoline->lead &&
		    spans_cover(described, start - 1))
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
