/*
 * libgcc jumps to a handler in three steps. One call overwrites the registers that its caller saved
 * with the handler's, a second call notifies debuggers, and the epilogue moves the stack pointer.
 * The CFI describes none of this.
 */
#include "symbolizer/unwind/landing.h"

#define CALLS_BEFORE_JUMP 2
#define X86_CALL_SIZE 5
/* The bytes from the instruction that moves the stack pointer to the end of the jump. */
#define X86_JUMP_SIZE 6
#define ARM64_JUMP_SIZE 8

static bool moves_stack(const struct elf_file *file, struct cursor code)
{
	if (elf_is_arm64(file))
		return (cursor_uint_at(code, 0, 4) & 0xffe0ffff) == 0x8b2063ff; /* add sp, sp, xN */
	return cursor_starts_with(code, "\x48\x89\xcc", 3);			/* mov %rcx, %rsp */
}

static bool is_call(const struct elf_file *file, const struct builder *builder, uint64_t address)
{
	struct cursor code = elf_bytes_at(file, address);

	if (elf_is_arm64(file))
		return cursor_uint_at(code, 0, 4) >> 26 == 0x25; /* bl */

	uint64_t target = address + X86_CALL_SIZE + (int32_t)cursor_uint_at(code, 1, 4);

	/* The same byte inside another instruction is seldom followed by an address of code. */
	vec_each(segment, &builder->segments)
		if (cursor_uint_at(code, 0, 1) == 0xe8 && target - segment->address < segment->size)
			return true;
	return false;
}

void landing_add_rules(const struct elf_file *file, struct builder *builder, uint64_t start,
		       uint64_t end)
{
	uint64_t step = elf_is_arm64(file) ? 4 : 1, calls[CALLS_BEFORE_JUMP] = {}, count = 0;
	uint64_t call_size = elf_is_arm64(file) ? 4 : X86_CALL_SIZE;
	uint64_t jump_size = elf_is_arm64(file) ? ARM64_JUMP_SIZE : X86_JUMP_SIZE;

	for (uint64_t address = start; address < end; address += step) {
		struct cursor code = elf_bytes_at(file, address);

		if (!code.left)
			return;
		if (is_call(file, builder, address))
			calls[count++ % CALLS_BEFORE_JUMP] = address;
		if (!moves_stack(file, code))
			continue;
		/* The epilogue can also come first, with the calls somewhere behind it. */
		if (count < CALLS_BEFORE_JUMP)
			builder_add_kind(builder, count ? calls[0] + call_size : start, end,
					 UNWIND_UNSUPPORTED, RULE_OVERRIDE);
		else
			builder_add_kind(builder, calls[count % CALLS_BEFORE_JUMP],
					 MIN(address + jump_size, end), UNWIND_UNSUPPORTED,
					 RULE_OVERRIDE);
	}
}
