/* The runtime for HotSpot, the JVM of OpenJDK. bpf/runtimes/hotspot unwinds its frames. */
#include "record/objects/core/runtime.h"
#include "record/runtimes/hotspot/methods.h"
#include "record/runtimes/hotspot/scopes.h"

/* An unloaded class stays readable, but gives up its names. */
static bool is_same_symbol(const struct inquiry *inquiry, uint64_t seen, uint64_t symbol)
{
	uint64_t mask = ((const struct hotspot_layout *)inquiry->layout)->vm.symbol_mask;
	uint64_t word = memory_word(inquiry->memory, symbol), references = word & ~mask;

	return references &&
	       (!seen || seen == symbol || seen == hotspot_symbol_check(symbol, word & mask));
}

static bool still_holds(const struct inquiry *inquiry)
{
	const struct hotspot_question *question = inquiry->question;
	const struct hotspot_layout *layout = inquiry->layout;

	if (question->kind == HOTSPOT_STUB)
		return true;
	if (question->kind != HOTSPOT_INTERPRETED)
		return compiled_method_lives(inquiry->memory, layout, question);

	struct java_method method =
		method_find(inquiry->memory, layout, question->interpreted.method);

	return is_same_symbol(inquiry, question->interpreted.name, method.name) &&
	       is_same_symbol(inquiry, question->interpreted.class_name, method.class_name);
}

static void describe_stub(const struct inquiry *inquiry, struct description *description)
{
	const struct hotspot_question *question = inquiry->question;
	const struct hotspot_layout *layout = inquiry->layout;
	char name[VM_NAME_SIZE];

	memory_text(inquiry->memory, question->stub.name, name, sizeof(name));

	bool is_routine = !strncmp(name, "StubRoutines", strlen("StubRoutines"));

	/* A blob of routines is named after the stage of start-up that made it. */
	if (is_routine && !(question->stub.entry && vm_name_stub(inquiry->memory, &layout->tables,
								 question->stub.entry, name)))
		strcpy(name, "StubRoutines");
	description_add(description, name + (is_routine && *name == '_'), "", 0);
}

static bool describe(const struct inquiry *inquiry, struct description *description)
{
	const struct hotspot_question *question = inquiry->question;
	const struct hotspot_layout *layout = inquiry->layout;
	uint64_t position = question->interpreted.position;

	if (!still_holds(inquiry))
		return false;
	if (question->kind == HOTSPOT_STUB)
		describe_stub(inquiry, description);
	else if (question->kind == HOTSPOT_INTERPRETED)
		method_describe(inquiry->memory, layout, question->interpreted.method,
				position ? (int32_t)(position - layout->vm.const_size)
					 : NO_BYTECODE,
				description);
	else
		return compiled_method_describe(inquiry->memory, layout, question, description);
	return true;
}

static const struct runtime_reader reader = {
	.telltale = "gHotSpotVMStructs",
	.discover = hotspot_discover,
	.describe = describe,
	.still_holds = still_holds,
};

const struct runtime hotspot_runtime = {
	.title = "Java",
	.programs = "java|javac|jsvc",
	.reader = &reader,
};
