#include "record/runtimes/dotnet/ready_to_run.h"

#include "bpf/runtimes/dotnet/instructions.h"
#include "record/runtimes/dotnet/assembly.h"
#include "record/runtimes/dotnet/entry_points.h"

/* The machine's number is changed by that of the operating system. */
#define LINUX_X86_64 (0x8664 ^ 0x7b79)
#define LINUX_ARM64 (0xaa64 ^ 0x7b79)
#define SIGNATURE 0x525452
#define NEWEST_FORMAT 16
#define SECTION_IS_EXECUTABLE 0x20000000
#define MAX_PARTS 64
/* Where the file is said to be, since no memory is at address 0. */
#define FILE_ADDRESS 0x100000

enum part {
	PART_FUNCTIONS = 102,
	PART_PLAIN_METHODS = 103,
	PART_GENERIC_METHODS = 109,
	PART_COLD_CODE = 120,
};

struct indexer {
	struct cursor file, header;
	struct assembly assembly;
	struct builder *builder;
	bool is_arm64;
};

struct function {
	uint32_t start, size;
	struct cursor code, codes;
	bool is_handler;
};

static size_t fetch(void *source, void *bytes, size_t size, uint64_t address)
{
	struct cursor rest = cursor_from(*(struct cursor *)source, address - FILE_ADDRESS);

	if (!rest.left)
		return 0;
	memset(bytes, 0, size);
	memcpy(bytes, rest.at, MIN(size, rest.left));
	return size;
}

static struct cursor bytes_at(const struct indexer *indexer, uint32_t address)
{
	return cursor_from(indexer->file,
			   assembly_locate(&indexer->assembly, address) - FILE_ADDRESS);
}

static struct cursor find_part(const struct indexer *indexer, enum part part)
{
	for (size_t i = 0; i < MIN(cursor_uint_at(indexer->header, 12, 4), MAX_PARTS); i++) {
		struct cursor entry = cursor_from(indexer->header, 16 + 12 * i);
		struct cursor bytes = bytes_at(indexer, cursor_uint_at(entry, 4, 4));

		if (cursor_uint_at(entry, 0, 4) == part)
			return cursor_split(&bytes, cursor_uint_at(entry, 8, 4));
	}
	return (struct cursor){};
}

static void add_rule(const struct indexer *indexer, const struct function *function, uint32_t from,
		     uint32_t to, const struct dotnet_frame *frame, enum rule_rank rank)
{
	struct unwind_rule rule =
		indexer->is_arm64 ? dotnet_arm64_rule(frame) : dotnet_x86_rule(frame);

	builder_add_rule(indexer->builder, (uint64_t)function->start + from,
			 (uint64_t)function->start + MIN(to, function->size), &rule, rank);
}

static struct dotnet_frame x86_frame_at(const struct function *function, uint32_t offset)
{
	struct dotnet_frame frame = {};

	for (size_t slot = 0; slot < cursor_uint_at(function->codes, 2, 1);)
		slot += dotnet_x86_apply(&frame, cursor_uint_at(function->codes, 4 + 2 * slot, 8),
					 offset);
	return frame;
}

/* Returns the offset of what follows the pops at `offset`. */
static uint32_t x86_pop_all(const struct function *function, uint32_t offset,
			    struct dotnet_frame *frame)
{
	*frame = (struct dotnet_frame){};
	for (uint32_t size;
	     frame->pushes < DOTNET_MAX_POPS &&
	     (size = dotnet_x86_pop(frame, cursor_uint_at(function->code, offset, 8)));)
		offset += size;
	return offset;
}

/* Where instructions begin is not known, so an epilogue must undo just what the prologue did. */
static void add_x86_epilogues(const struct indexer *indexer, const struct function *function,
			      const struct dotnet_frame *body)
{
	for (uint32_t offset = 4; offset < function->size; offset++) {
		struct dotnet_frame frame;
		uint32_t last = x86_pop_all(function, offset, &frame);
		bool has_freed = cursor_uint_at(function->code, offset - 4, 3) == 0xc48348 ||
				 cursor_uint_at(function->code, offset - 7, 3) == 0xc48148;

		if (frame.pushes != body->pushes || !frame.saved_fp != !body->saved_fp ||
		    (!frame.pushes && !has_freed) ||
		    !dotnet_x86_leaves(cursor_uint_at(function->code, last, 8), last,
				       function->size))
			continue;
		for (; offset <= last; offset += 1 + (function->code.at[offset] == 0x41)) {
			x86_pop_all(function, offset, &frame);
			add_rule(indexer, function, offset, offset + 1, &frame, RULE_OVERRIDE);
		}
		offset = last;
	}
}

static void add_x86_rules(const struct indexer *indexer, const struct function *function)
{
	struct dotnet_frame body = x86_frame_at(function, UINT8_MAX);
	uint32_t end = function->size;

	if ((cursor_uint_at(function->codes, 0, 1) & 7) != 1)
		return;
	/* Each code says where its instruction ends, and the last instruction's comes first. */
	for (size_t slot = 0, count = cursor_uint_at(function->codes, 2, 1); end;) {
		uint64_t code = slot < count ? cursor_uint_at(function->codes, 4 + 2 * slot, 8) : 0;
		struct dotnet_frame frame = x86_frame_at(function, code & 0xff);

		add_rule(indexer, function, code & 0xff, end, &frame, RULE_FROM_RUNTIME);
		end = MIN(end, code & 0xff);
		slot += dotnet_x86_apply(&frame, code, 0);
	}
	if (body.size)
		add_x86_epilogues(indexer, function, &body);
}

static void add_arm64_rules(const struct indexer *indexer, const struct function *function)
{
	struct dotnet_frame frame = {}, left;
	uint32_t offset = 0;

	for (bool is_complete = false; !is_complete && offset < 4 * DOTNET_MAX_PROLOGUE_STEPS;
	     offset += 4) {
		add_rule(indexer, function, offset, offset + 4, &frame, RULE_FROM_RUNTIME);
		is_complete = dotnet_arm64_apply(&frame, cursor_uint_at(function->code, offset, 4),
						 function->is_handler);
	}
	add_rule(indexer, function, offset, function->size, &frame, RULE_FROM_RUNTIME);
	for (offset = 8; offset < function->size; offset += 4)
		if (dotnet_arm64_leaves(&left, cursor_uint_at(function->code, offset - 8, 4),
					cursor_uint_at(function->code, offset - 4, 4),
					cursor_uint_at(function->code, offset, 4)))
			add_rule(indexer, function, offset, offset + 4, &left, RULE_OVERRIDE);
}

static struct function take_function(const struct indexer *indexer, struct cursor *table)
{
	struct function function = { cursor_uint(table, 4) };
	uint32_t second = cursor_uint(table, 4);

	function.code = bytes_at(indexer, function.start);
	if (indexer->is_arm64) {
		function.size = 4 * (second & 3 ? second >> 2 & 0x7ff
						: cursor_uint_at(bytes_at(indexer, second), 0, 4) &
							  0x3ffff);
	} else {
		function.size = second - function.start;
		function.codes = bytes_at(indexer, cursor_uint(table, 4));
	}
	function.size = MIN(function.size, function.code.left);
	return function;
}

static uint32_t name_of(const struct indexer *indexer, uint32_t method)
{
	autobuf struct buf name = {};

	memory_begin(indexer->assembly.memory);
	return assembly_name_method(&indexer->assembly, method, &name)
		       ? builder_string(indexer->builder, name.at)
		       : 0;
}

/* A method's handlers of exceptions follow it. Its cold code, if that was split off, does not. */
static void add_functions(const struct indexer *indexer)
{
	struct cursor table = find_part(indexer, PART_FUNCTIONS);
	bool names_handlers = !find_part(indexer, PART_COLD_CODE).left;
	autovec u32_vec methods = {};
	uint64_t end = 0;
	uint32_t name = 0;

	vec_grow_to(&methods, table.left / (indexer->is_arm64 ? 8 : 12));
	entry_points_read_plain(find_part(indexer, PART_PLAIN_METHODS), &methods);
	entry_points_read_generic(find_part(indexer, PART_GENERIC_METHODS), &methods);
	for (const uint32_t *method = methods.at; table.left; method++) {
		struct function function = take_function(indexer, &table);

		if (table.failed || function.start < end)
			break;
		end = (uint64_t)function.start + function.size;
		function.is_handler = !*method;
		if (*method || !names_handlers)
			name = name_of(indexer, *method);
		claims_add(&indexer->builder->symbols, function.start, end, name, RANK_SIZED);
		if (indexer->is_arm64)
			add_arm64_rules(indexer, &function);
		else
			add_x86_rules(indexer, &function);
	}
}

bool ready_to_run_index(struct cursor file, struct builder *builder)
{
	autofree struct target_memory *memory = must_calloc(1, sizeof(*memory));
	struct indexer indexer = { file, .builder = builder };
	const struct assembly *assembly = &indexer.assembly;

	memory->fetch = fetch;
	memory->source = &file;
	memory_begin(memory);
	if (!assembly_open(&indexer.assembly, memory, FILE_ADDRESS) || assembly->is_mapped)
		return false;
	indexer.is_arm64 = assembly->machine == LINUX_ARM64;
	indexer.header = bytes_at(&indexer, memory_int(memory, assembly->runtime_header + 64));
	if ((!indexer.is_arm64 && assembly->machine != LINUX_X86_64) ||
	    cursor_uint_at(indexer.header, 0, 4) != SIGNATURE ||
	    cursor_uint_at(indexer.header, 4, 2) > NEWEST_FORMAT)
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(assembly->sections); i++) {
		const struct assembly_section *section = &assembly->sections[i];

		if ((section->flags & SECTION_IS_EXECUTABLE) &&
		    (uint64_t)section->file_offset + section->file_size <= file.left)
			vec_push(&builder->segments,
				 (struct index_segment){ section->file_offset, section->file_size,
							 section->address });
	}
	builder->header.runtime.id = RUNTIME_DOTNET;
	add_functions(&indexer);
	return true;
}
