#include "record/kernel/inspect.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>

#include "bpf/abi/inspect.h"
#include "inspect.skel.h"
#include "record/kernel/libbpf_log.h"

/* Returns NULL if the programs cannot be loaded. */
static struct inspect_bpf *load(const char *btf_path)
{
	struct bpf_object_open_opts options = { .sz = sizeof(options),
						.btf_custom_path = btf_path };

	quieten_libbpf();

	struct inspect_bpf *skeleton = btf_path ? inspect_bpf__open_opts(&options) : NULL;

	if (skeleton && !inspect_bpf__load(skeleton))
		return skeleton;
	inspect_bpf__destroy(skeleton);
	return NULL;
}

/* Returns what the program does, or 0 if it cannot run. */
static uint32_t run(const struct bpf_program *program, uint64_t argument)
{
	struct bpf_test_run_opts options = { .sz = sizeof(options),
					     .ctx_in = &argument,
					     .ctx_size_in = sizeof(argument) };

	return bpf_prog_test_run_opts(bpf_program__fd(program), &options) ? 0 : options.retval;
}

bool inspect_types_fit(const char *btf_path)
{
	struct inspect_bpf *skeleton = load(btf_path);
	bool fit = skeleton && run(skeleton->progs.check_types, (uintptr_t)inspect_types_fit);

	inspect_bpf__destroy(skeleton);
	return fit;
}

static uint32_t word_at(const uint8_t *code)
{
	uint32_t word;

	memcpy(&word, code, sizeof(word));
	return word;
}

#ifdef __aarch64__
/* Looks for `ldr wN, [xM, #offset]`, whose 12 bits count words. */
static bool reads_field(const uint8_t *code, size_t size, uint32_t offset)
{
	for (size_t at = 0; at + 4 <= size && offset / 4 < 1 << 12; at += 4)
		if (word_at(code + at) >> 10 == (0xb9400000 >> 10 | offset / 4))
			return true;
	return false;
}
#else
/* Looks for a `mov` from, or a `cmp` with, a register plus a displacement of 32 bits. */
static bool reads_field(const uint8_t *code, size_t size, uint32_t offset)
{
	for (size_t at = 0; at + 7 <= size; at++) {
		uint8_t opcode = code[at], operands = code[at + 1];
		bool has_index_byte = (operands & 7) == 4;

		if ((opcode == 0x8b || opcode == 0x83) && operands >> 6 == 2 &&
		    word_at(code + at + 2 + has_index_byte) == offset)
			return true;
	}
	return false;
}
#endif

bool inspect_code_reads_pagefault_flag(const char *btf_path, uint64_t start, uint64_t size)
{
	struct inspect_bpf *skeleton = load(btf_path);
	uint32_t offset = skeleton ? run(skeleton->progs.read_code, start) : 0;
	bool reads =
		offset && reads_field(skeleton->bss->code, MIN(size, MAX_INSPECTED_CODE), offset);

	inspect_bpf__destroy(skeleton);
	return reads;
}
