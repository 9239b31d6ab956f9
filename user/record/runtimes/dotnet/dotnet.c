/*
 * The runtime for .NET's CoreCLR. bpf/runtimes/dotnet unwinds its JIT code. From .NET 9 it
 * describes its own structures in JSON, which it calls its contract.
 */
#include <jansson.h>

#include "base/text.h"
#include "bpf/runtimes/dotnet/abi.h"
#include "record/objects/scripts.h"
#include "record/runtimes/dotnet/assembly.h"
#include "record/runtimes/dotnet/ready_to_run.h"

/* A table of addresses for debuggers, whose first is that of the map of code. */
#define DEBUGGER_TABLE "g_dacTable"
#define VERSION_MARK "@(#)Version "
#define MAX_DATA_SIZE (1U << 20)
#define MAX_CONTRACT_SIZE (1U << 20)
#define PIECE_SIZE 4096

#ifdef __aarch64__
#define MODULE_ASSEMBLY_IN_8 288
#else
#define MODULE_ASSEMBLY_IN_8 272
#endif

static const struct expectation {
	const char *type, *field;
	int offset;
} expectations[] = {
	{ "RangeSectionFragment", "RangeSection", DOTNET_FRAGMENT_SECTION },
	{ "RangeSection", "Flags", DOTNET_SECTION_FLAGS },
	{ "RangeSection", "HeapList", DOTNET_SECTION_HEAP },
	{ "CodeHeapListNode", "MapBase", DOTNET_HEAP_BASE },
	{ "CodeHeapListNode", "HeaderMap", DOTNET_HEAP_MAP },
	{ "RealCodeHeader", "MethodDesc", DOTNET_HEADER_METHOD },
	{ "RealCodeHeader", "NumUnwindInfos", DOTNET_HEADER_FUNCTION_COUNT },
	{ "RealCodeHeader", "UnwindInfos", DOTNET_HEADER_FUNCTIONS },
	{ "MethodDesc", "ChunkIndex", DOTNET_METHOD_CHUNK_INDEX },
	{ "MethodDesc", "Flags", DOTNET_METHOD_FLAGS },
	{ "MethodDescChunk", "FlagsAndTokenRange", DOTNET_CHUNK_TOKEN_RANGE },
	{ "MethodDescChunk", "!", DOTNET_CHUNK_SIZE },
	{ "MethodTable", "MTFlags2", DOTNET_TYPE_FLAGS },
	{ "MethodTable", "Module", DOTNET_TYPE_MODULE },
};

/* The version is among the library's variables, which the debuggers' table follows. */
static void find_version(struct target_memory *memory, uint64_t table, struct discovery *found)
{
	char piece[PIECE_SIZE + sizeof(VERSION_MARK)];

	for (uint64_t back = PIECE_SIZE; back < MAX_DATA_SIZE && !*found->version;
	     back += PIECE_SIZE) {
		const char *mark =
			memory_read(memory, table - back, piece, sizeof(piece))
				? memmem(piece, sizeof(piece), VERSION_MARK, strlen(VERSION_MARK))
				: NULL;

		if (mark)
			memory_text(memory, table - back + (mark - piece) + strlen(VERSION_MARK),
				    found->version, sizeof(found->version));
	}
	found->version[strcspn(found->version, " ")] = '\0';
	memory->failed = false;
}

/* -1 if the contract lacks it. */
static json_int_t offset_in(const json_t *contract, const char *type, const char *field)
{
	json_t *offset =
		json_object_get(json_object_get(json_object_get(contract, "types"), type), field);

	return json_is_integer(offset) ? json_integer_value(offset) : -1;
}

static json_int_t version_in(const json_t *contract, const char *part)
{
	return json_integer_value(json_object_get(json_object_get(contract, "contracts"), part));
}

/* Returns what is not understood, or NULL. .NET 9's contract says nothing of code. */
static const char *read_contract(const json_t *contract, bool is_release_9,
				 struct dotnet_process *process)
{
	json_int_t image = offset_in(contract, "Module", "Base");
	json_int_t name = offset_in(contract, "DynamicMethodDesc", "MethodName");

	if (version_in(contract, "RuntimeTypeSystem") != 1 || image <= 0 || name <= 0)
		return "types";
	if (!is_release_9 && version_in(contract, "ExecutionManager") != 2)
		return "map of code";
	for (size_t i = 0; i < ARRAY_SIZE(expectations); i++) {
		json_int_t offset =
			offset_in(contract, expectations[i].type, expectations[i].field);

		if (offset != expectations[i].offset && (offset >= 0 || !is_release_9))
			return expectations[i].type;
	}
	process->image_steps[0] = image;
	process->dynamic_name = name;
	return NULL;
}

static enum discovery_status discover(const struct image *image, struct discovery *found)
{
	struct dotnet_process *process = (struct dotnet_process *)found->for_bpf.data;
	uint64_t table = image_symbol(image, DEBUGGER_TABLE);
	uint64_t descriptor = image_symbol(image, "DotNetRuntimeContractDescriptor");
	const char *lacking = NULL;
	autobuf struct buf text = {};

	find_version(image->memory, table, found);
	if (starts_with(found->version, "8.")) {
		*process =
			(struct dotnet_process){ .image_steps = { MODULE_ASSEMBLY_IN_8, 8, 120, 8 },
						 .dynamic_name = 24,
						 .is_release_8 = true };
	} else if (descriptor) {
		memory_append(image->memory, memory_word(image->memory, descriptor + 16),
			      (uint32_t)memory_int(image->memory, descriptor + 12),
			      MAX_CONTRACT_SIZE, &text);

		json_auto_t *contract = json_loadb(text.at, text.len, JSON_DISABLE_EOF_CHECK, NULL);

		lacking = read_contract(contract, starts_with(found->version, "9."), process);
	} else {
		lacking = "";
	}
	if (lacking) {
		snprintf(found->lacking, sizeof(found->lacking), "%s", lacking);
		return FOUND_UNSUPPORTED;
	}
	process->range_map = memory_word(image->memory, table);
	found->for_bpf.code_size = UINT64_MAX;
	return process->range_map ? FOUND_READY : FOUND_STARTING;
}

static bool describe(const struct inquiry *inquiry, struct description *description)
{
	const struct dotnet_question *question = inquiry->question;
	autobuf struct buf name = {};
	struct assembly assembly;

	if (!assembly_open(&assembly, inquiry->memory, question->image) ||
	    (question->stamp && assembly.stamp != question->stamp))
		return false;

	uint32_t type = assembly_name_method(&assembly, question->method, &name);

	/* The runtime and the metadata must agree on the method's type. */
	if (!type || (question->type != DOTNET_TYPE_IS_UNKNOWN && type != question->type))
		return false;
	description_add(description, name.at, "", 0);
	return true;
}

static void name_script(const struct script_code *code, struct buf *function, struct buf *file)
{
	if (!scripts_add_text(function, code, SCRIPT_NAME)->len)
		buf_add_text(function, code->form == DOTNET_STUB ? "<stub>" : "<generated code>");
	/* The number of a compiled expression differs between runs. */
	else if (starts_with(function->at, "lambda_method"))
		buf_truncate(function, strlen("lambda_method"));
}

static const struct runtime_reader reader = {
	.telltale = DEBUGGER_TABLE,
	.discover = discover,
	.describe = describe,
};

const struct runtime dotnet_runtime = {
	.title = ".NET",
	.releases = "8 to 10",
	.programs = "dotnet",
	.index_other_format = ready_to_run_index,
	.reader = &reader,
	.name_script = name_script,
};
