/*
 * The same readers, on the memory of a real JVM or Node that FUZZ_PID names and that is stopped.
 * The input picks a question that has an answer there, and changes words of what the reader is
 * given.
 */
#include "fuzz.h"

#include "base/io.h"
#include "base/text.h"
#include "record/reader/discover.h"
#include "record/runtimes/hotspot/layout.h"
#include "record/runtimes/runtimes.h"
#include "record/runtimes/v8/functions.h"

#define MAX_QUESTIONS 2000
#define STACK_WORDS 2048
#define ALLOWANCE (4U << 20)

/* Applies to the fetch with that number, or to all that have it in their low bits. */
struct change {
	uint8_t fetch, word, how, source;
	uint32_t value;
};

union question {
	struct hotspot_question java;
	struct v8_question v8;
};

static struct discovery found;
static const struct runtime_reader *reader;
static VEC(union question) questions;
static struct cursor changes;
static unsigned fetches;
static int memory_file;

static size_t fetch(void *source, void *bytes, size_t size, uint64_t address)
{
	size_t got = memory_fetch_from_file(&memory_file, bytes, size, address), count = got / 8;
	struct cursor rest = changes;
	struct change change;

	for (const void *next; count && (next = cursor_take(&rest, sizeof(change)));) {
		memcpy(&change, next, sizeof(change));
		if (change.fetch % 32 != fetches % 32)
			continue;
		/* The reader uses few words of each fetch, so a change hits every few of them. */
		for (size_t at = change.word % 8; at < count; at += 1 + change.word / 8) {
			uint64_t word = cursor_uint_at(cursor_over(bytes, got), 8 * at, 8);
			const uint64_t choices[] = {
				word ^ change.value,
				word ^ (uint64_t)change.value << 32,
				cursor_uint_at(cursor_over(bytes, got), 8 * (change.source % count),
					       8),
				address + 8 * at + change.value % 2,
			};

			memcpy((char *)bytes + 8 * at, &choices[change.how % 4], 8);
		}
	}
	fetches++;
	return got;
}

static struct target_memory memory = { fetch };

static bool describe(const union question *question)
{
	CLEANUP(memo_free) struct memo memo = {};
	autovec struct description description = {};

	fetches = 0;
	memory_refresh(&memory);
	memory_begin(&memory);
	memory.allowance = ALLOWANCE;
	return reader->describe(&(struct inquiry){ &memory, 0, found.layout, question, &memo },
				&description) &&
	       !memory.failed && description.bytes.len && description.bytes.at[1];
}

static void offer(union question question)
{
	if (questions.len < MAX_QUESTIONS && describe(&question))
		vec_push(&questions, question);
	memory_begin(&memory);
}

static void ask_of_compiled_methods(void)
{
	const struct hotspot_vm *vm = &((const struct hotspot_layout *)found.layout)->vm;

	for (const struct hotspot_heap *heap = vm->heaps; heap < vm->heaps + HOTSPOT_HEAPS;
	     heap++) {
		for (uint64_t segment = 0; heap->range.size && segment < 20000; segment++) {
			uint64_t blob = found.for_bpf.code_start + heap->range.start +
					(segment << vm->segment_shift) + vm->block_size;
			uint64_t method = memory_word(&memory, blob + vm->nmethod_method);

			if (memory_uint(&memory, heap->segment_map + segment, 1) || !method)
				continue;
			offer((union question){
				.java = { HOTSPOT_BEFORE,
					  .compiled = {
						  blob,
						  memory_uint(&memory, blob + vm->nmethod_id, 4),
						  method, segment % 400 } } });
			offer((union question){
				.java = { HOTSPOT_INTERPRETED,
					  .interpreted = { method, .position = 60 } } });
		}
	}
}

/* Takes each word of the stack for a frame pointer. */
static void ask_of_frames(const char *pid)
{
	const struct v8_layout *layout = (const void *)found.layout;
	struct heap heap = { &memory, layout };
	autofree char *registers = read_text("/proc/%s/syscall", pid);

	*strrchr(registers, ' ') = '\0';
	for (uint64_t sp = strtoull(strrchr(registers, ' '), NULL, 16), at = sp;
	     at < sp + 8ULL * STACK_WORDS; at += 8) {
		uint64_t fp = memory_word(&memory, at), pc = memory_word(&memory, at + 8);
		uint64_t owner = memory_word(&memory, fp - 16);
		uint64_t shared = heap_field(&heap, owner, layout->vm.function_shared);
		struct v8_question question = { V8_COMPILED, true,
						shared,	     function_identity(&heap, shared),
						.pc = pc,    .code = memory_word(&memory, pc) };

		if (fp - sp > 8ULL * STACK_WORDS)
			continue;
		offer((union question){ .v8 = question });
		question.kind = V8_INTERPRETED;
		question.bytecodes = memory_word(&memory, fp - 32);
		question.offset = memory_word(&memory, fp - 40) >> V8_SMI_SHIFT;
		offer((union question){ .v8 = question });
		offer((union question){ .v8 = { V8_WASM, true, owner, .pc = pc,
						.code = memory_word(&memory, pc) } });
	}
}

static void look_at_process(const char *pid)
{
	autofree char *path = must_asprintf("/proc/%s/mem", pid);
	autovec u64_vec images = discover_images(strtoul(pid, NULL, 10));

	text_init();
	memory_file = open(path, O_RDONLY);
	discover_in_images(runtime_calls.reader_of, &images, &memory, &found);
	reader = runtime_calls.reader_of(found.for_bpf.runtime);
	if (found.status != FOUND_READY)
		abort();
	memory_begin(&memory);
	if (found.for_bpf.runtime == RUNTIME_HOTSPOT)
		ask_of_compiled_methods();
	else
		ask_of_frames(pid);
	if (questions.len < 4)
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	if (!reader)
		look_at_process(getenv("FUZZ_PID") ?: "0");
	changes = cursor_over(bytes, size);
	describe(&questions.at[cursor_uint(&changes, 2) % questions.len]);
	return 0;
}
