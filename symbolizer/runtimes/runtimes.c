#include "symbolizer/runtimes/runtimes.h"

#include "symbolizer/elf/elf_symbols.h"

/* No other code in a V8 binary goes on for this long without CFI. */
#define V8_BUILTINS_MIN_SIZE (256U << 10)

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

/* V8's built-ins are made by its own compiler, and keep frame pointers as its JIT code does. */
static void add_v8_builtins(const struct elf_file *file, const span_vec *described,
			    struct builder *builder)
{
	for (size_t i = 1; i < described->len; i++) {
		uint64_t start = span_end(&described->at[i - 1]), end = described->at[i].start;

		if (end - start < V8_BUILTINS_MIN_SIZE)
			continue;
		if (!elf_symbol_address(file, "_ZN2v87Isolate10GetCurrentEv"))
			return;
		builder_add_kind(builder, start, end, UNWIND_JIT_FRAME, RULE_FROM_RUNTIME);
		claims_add(&builder->described, start, end, 0, 0);
	}
}

/* Py_Version exists from 3.11, the first release whose frames can be read. */
static void detect_python(const struct elf_file *file, struct builder *builder)
{
	uint64_t runtime = elf_symbol_address(file, "_PyRuntime");
	struct index_header *header = &builder->header;

	if (elf_symbol_address(file, "PyInit__greenlet"))
		header->runtime = INDEX_RUNTIME_GREENLET;
	if (!runtime)
		return;

	uint64_t version = elf_symbol_address(file, "Py_Version");

	header->runtime = elf_symbol_address(file, "_Py_DecRefShared")
				  ? INDEX_RUNTIME_PYTHON_FREE_THREADED
				  : INDEX_RUNTIME_PYTHON;
	header->runtime_version = version ? cursor_uint_at(elf_bytes_at(file, version), 0, 4) : 0;
	header->runtime_address = runtime;
}

void runtimes_add(struct elf_file *file, struct builder *builder)
{
	autovec span_vec described = claims_resolve(&builder->described);

	for (size_t i = 0; i < ARRAY_SIZE(trampolines); i++) {
		if (trampolines[i].machine != file->header.e_machine)
			continue;
		vec_each(segment, &builder->segments)
			add_trampolines(&trampolines[i], elf_bytes_at(file, segment->address),
					segment->address, &described, builder);
	}
	add_v8_builtins(file, &described, builder);
	detect_python(file, builder);
}
