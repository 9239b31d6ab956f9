/* Runs the BPF unwinder's steps on this process, and compares them with libgcc's unwinder. */
#include "record/runtimes/runtimes.h"
#include "unit.h"

#include <link.h>
#include <signal.h>
#include <ucontext.h>
#include <unwind.h>

#include "bpf/runtimes/perf_map/instructions.h"
#include "tests/tools/host_unwind.h"

#define MAX_DEPTH 64

struct trace {
	uint64_t addresses[MAX_DEPTH];
	size_t depth;
	enum stack_end end;
};

struct search {
	uint64_t address;
	struct unwind_rule rule;
};

static struct trace ours, theirs;

static int search_object(struct dl_phdr_info *object, size_t size, void *context)
{
	struct search *search = context;

	for (const Elf64_Phdr *segment = object->dlpi_phdr;
	     segment < object->dlpi_phdr + object->dlpi_phnum; segment++) {
		uint64_t inside = search->address - object->dlpi_addr - segment->p_vaddr;

		if (segment->p_type != PT_LOAD || inside >= segment->p_filesz)
			continue;

		CLEANUP(close_index)
		struct index *index =
			index_from_file(runtimes_index_binary,
					*object->dlpi_name ? object->dlpi_name : "/proc/self/exe");

		if (index)
			search->rule = rule_for_offset(index, segment->p_offset + inside);
		return true;
	}
	return false;
}

/* The short way for plain rules must give what the general one does. */
static enum stack_end step_both_ways(struct unwind_memory *memory,
				     struct unwind_registers *registers,
				     const struct unwind_rule *rule)
{
	struct unwind_registers plain = *registers;
	bool is_plain = !plain.interrupted && unwind_is_plain(rule);
	enum stack_end end = unwind_call(memory, registers, rule);

	if (is_plain) {
		assert_int_equal(unwind_plain_call(memory, &plain, rule), end == STACK_GOES_ON);
		assert_memory_equal(&plain, registers, sizeof(plain));
	}
	return end;
}

static enum stack_end step(struct unwind_registers *registers)
{
	struct search search = { registers->pc - !registers->interrupted };
	struct unwind_memory memory = { getpid() };

	dl_iterate_phdr(search_object, &search);
	switch (search.rule.kind & UNWIND_KIND_MASK) {
	case UNWIND_REGISTER:
	case UNWIND_MEMORY:
		return step_both_ways(&memory, registers, &search.rule);
	case UNWIND_SIGNAL:
		return unwind_signal(&memory, registers);
	default:
		return search.rule.kind == UNWIND_ROOT ? STACK_WHOLE : STACK_NO_CFI;
	}
}

static _Unwind_Reason_Code add_their_frame(struct _Unwind_Context *context, void *unused)
{
	if (_Unwind_GetIP(context) && theirs.depth < MAX_DEPTH)
		theirs.addresses[theirs.depth++] = _Unwind_GetIP(context);
	return _URC_NO_REASON;
}

static __attribute__((noinline)) void take_both_traces(void)
{
	struct unwind_registers registers = { .known = 1U << REGISTER_SP | 1U << REGISTER_FP |
						       1U << REGISTER_AUX };
	ucontext_t here;

	ours = theirs = (struct trace){};
	_Unwind_Backtrace(add_their_frame, NULL);
	getcontext(&here);
#ifdef __x86_64__
	registers.pc = here.uc_mcontext.gregs[REG_RIP];
	registers.value[REGISTER_SP] = here.uc_mcontext.gregs[REG_RSP];
	registers.value[REGISTER_FP] = here.uc_mcontext.gregs[REG_RBP];
	registers.value[REGISTER_AUX] = here.uc_mcontext.gregs[REG_RBX];
#else
	registers.pc = here.uc_mcontext.pc;
	registers.value[REGISTER_SP] = here.uc_mcontext.sp;
	registers.value[REGISTER_FP] = here.uc_mcontext.regs[REGISTER_FP];
#endif
	do
		ours.addresses[ours.depth++] = registers.pc;
	while ((ours.end = step(&registers)) == STACK_GOES_ON && ours.depth < MAX_DEPTH);
}

static void expect_agreement(size_t at_least)
{
	assert_int_equal(ours.end, STACK_WHOLE);
	assert_in_range(ours.depth, at_least, MAX_DEPTH - 1);
	assert_int_equal(ours.depth, theirs.depth);
	/* The first frames are two places in the same function. */
	assert_memory_equal(ours.addresses + 1, theirs.addresses + 1,
			    (ours.depth - 1) * sizeof(uint64_t));
}

static int compare_and_trace(const void *a, const void *b)
{
	take_both_traces();
	return 0;
}

TEST(through_a_callback_from_libc)
{
	qsort((int[]){ 1, 2 }, 2, sizeof(int), compare_and_trace);
	expect_agreement(8);
}

static void trace_in_handler(int signal)
{
	take_both_traces();
}

TEST(through_a_signal_frame)
{
	if (UNWIND_ARM64)
		skip(); /* Its trampoline is in the vDSO, which has no file. The live tests cover
			   it. */
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = trace_in_handler }, NULL);
	raise(SIGUSR1);
	expect_agreement(8);
}

TEST(a_rule_that_cannot_be_followed_ends_the_stack)
{
	struct unwind_registers registers = { .known = 1U << REGISTER_SP };
	struct unwind_memory memory = { getpid() };
	struct unwind_rule rule;

	jit_rule(JIT_IN_FRAME, &rule);
	assert_int_equal(unwind_call(&memory, &registers, &rule), STACK_BAD_CFI);
	jit_rule(JIT_FRAME_PUSHED, &rule);
	assert_int_equal(unwind_call(&memory, &registers, &rule), STACK_UNREADABLE);
}

static enum jit_position position_at(const char *bytes, size_t size)
{
	__u64 code[2] = {};

	memcpy(code, bytes, size);
	return jit_position(code[0], code[1]);
}

#define POSITION_AT(bytes) position_at(bytes, sizeof(bytes) - 1)

TEST(jit_prologues_and_epilogues_are_recognized)
{
	if (UNWIND_ARM64) {
		assert_int_equal(POSITION_AT("\xfd\x7b\xbf\xa9"), JIT_NO_FRAME);
		return;
	}
	assert_int_equal(POSITION_AT("\x89\x84\x24\x00\xc0\xfe\xff\x55\x48\x8b\xec"), JIT_NO_FRAME);
	assert_int_equal(POSITION_AT("\x48\x8b\xec\x48\x83\xec\x10"), JIT_FRAME_PUSHED);
	assert_int_equal(POSITION_AT("\x5d\xc3"), JIT_IN_FRAME);
	assert_int_equal(POSITION_AT("\x49\x3b\xa7\x40\x03\0\0\x0f\x87\x01\0\0\0\xc3"),
			 JIT_NO_FRAME);
	assert_int_equal(POSITION_AT("\x49\x3b\x67\x28\x0f\x87\x01\0\0\0\xc3"), JIT_NO_FRAME);
	assert_int_equal(POSITION_AT("\x0f\x87\x01\0\0\0\xc3"), JIT_NO_FRAME);
	assert_int_equal(POSITION_AT("\x0f\x87\x01\0\0\0\x90"), JIT_IN_FRAME);
}

RUN(CASE(through_a_callback_from_libc), CASE(through_a_signal_frame),
    CASE(a_rule_that_cannot_be_followed_ends_the_stack),
    CASE(jit_prologues_and_epilogues_are_recognized))
