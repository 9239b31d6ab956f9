#include "record/runtimes/hotspot/interpreter.h"

#include "base/cursor.h"
#include "base/text.h"

#define MAX_CODELETS 2048
#define MAX_ENTRY_SIZE 16384
#define X86_SENDER_REGISTER 13
#define ARM64_SETUP_INSTRUCTIONS 12

/* Returns the offset of the first instruction that runs with the new frame pointer, or 0. */
static size_t find_frame_setup(const struct buf *code, struct hotspot_vm *vm)
{
#ifdef __aarch64__
	struct cursor words = cursor_over(code->at, code->len);

	for (size_t at = 4; at < code->len; at += 4) {
		/* stp x29, x30, [sp, #N]; add x29, sp, #N */
		if ((cursor_uint_at(words, at - 4, 4) & 0xffc07fff) != 0xa9007bfd ||
		    (cursor_uint_at(words, at, 4) & 0xffc003ff) != 0x910003fd)
			continue;
		for (size_t i = 1; i <= ARM64_SETUP_INSTRUCTIONS; i++) {
			uint32_t store = cursor_uint_at(words, at + 4 * i, 4);

			/* stp xzr, SENDER, [sp, #N] */
			if ((store & 0xffc003ff) == 0xa90003ff) {
				vm->sender_register = store >> 10 & 0x1f;
				return at + 4;
			}
		}
	}
	return 0;
#else
	/* push rax; push rbp; mov rbp, rsp; and then push r13 */
	static const char setup[] = "\x50\x55\x48\x8b\xec\x41\x55";
	const char *found = memmem(code->at, code->len, setup, strlen(setup));

	vm->sender_register = X86_SENDER_REGISTER;
	return found ? found - code->at + strlen(setup) - 2 : 0;
#endif
}

/* False if there are more than BPF has room for. */
static bool add_entry(struct target_memory *memory, uint64_t code_start,
		      struct hotspot_range codelet, struct hotspot_vm *vm)
{
	autobuf struct buf code = {};
	size_t count = 0;

	vm->entries.start = vm->entries.start ?: codelet.start;
	vm->entries.size = codelet.start + codelet.size - vm->entries.start;
	while (count < HOTSPOT_ENTRIES && vm->framed[count].size)
		count++;

	size_t setup = memory_append(memory, code_start + codelet.start, codelet.size,
				     MAX_ENTRY_SIZE, &code)
			       ? find_frame_setup(&code, vm)
			       : 0;

	if (setup && count < HOTSPOT_ENTRIES) {
		vm->framed[count].start = codelet.start + setup - vm->entries.start;
		vm->framed[count].size = codelet.size - setup;
	}
	return vm->entries.size <= UINT16_MAX && (!setup || count < HOTSPOT_ENTRIES);
}

enum discovery_status interpreter_survey(struct target_memory *memory, struct vm_facts *facts,
					 uint64_t code_start, struct hotspot_vm *vm)
{
	uint64_t queue = memory_word(memory, vm_needed(facts, "AbstractInterpreter::_code"));
	uint64_t start = memory_word(memory, queue + vm_needed(facts, "StubQueue::_stub_buffer"));
	uint32_t size = memory_int(memory, queue + vm_needed(facts, "StubQueue::_queue_end"));
	uint64_t size_field = vm_needed(facts, "InterpreterCodelet::_size");
	uint64_t name_field = vm_needed(facts, "InterpreterCodelet::_description");
	bool fits = true, has_last_bytecode = false;

	vm->interpreter = (struct hotspot_range){ start - code_start, size };
	for (uint64_t i = 0, at = start; i < MAX_CODELETS && at - start < size && !memory->failed;
	     i++) {
		struct hotspot_range codelet = { at - code_start,
						 memory_int(memory, at + size_field) };
		char name[VM_NAME_SIZE];

		memory_text(memory, memory_word(memory, at + name_field), name, sizeof(name));
		if (strstr(name, "method entry point"))
			fits &= add_entry(memory, code_start, codelet, vm);
		if (streq(name, "exception handling"))
			vm->exception_handling = codelet;
		if (streq(name, "invoke return entry points"))
			vm->returns = codelet;
		has_last_bytecode |= streq(name, "return_register_finalizer");
		at += codelet.size;
	}
	if (facts->lacking)
		return FOUND_UNSUPPORTED;
	if (memory->failed || !has_last_bytecode)
		return FOUND_STARTING;
	if (!fits || !vm->framed->size || !vm->exception_handling.size)
		facts->lacking = "interpreter";
	return facts->lacking ? FOUND_UNSUPPORTED : FOUND_READY;
}
