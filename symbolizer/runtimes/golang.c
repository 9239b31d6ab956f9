#include "symbolizer/runtimes/golang.h"

#include "base/text.h"
#include "symbolizer/runtimes/go_table.h"

#define MAX_INLINED_CALLS (1U << 16)
#define ARM64_PROLOGUE_SIZE 8

static bool is_one_of(const char *name, const char *const *names)
{
	for (; *names; names++)
		if (streq(name, *names))
			return true;
	return false;
}

/* The rule for code that has moved the stack pointer down by `frame_size`. */
static struct unwind_rule sized_rule(bool is_arm64, int32_t frame_size)
{
	struct unwind_rule rule = { .kind = UNWIND_REGISTER };

	rule_set_place(&rule, UNWIND_AUX, UNWIND_LOST, 0);
	rule.cfa_register = is_arm64 ? DWARF_ARM64_SP : DWARF_X86_RSP;
	rule.cfa_offset = frame_size + (is_arm64 ? 0 : 8);
	if (!is_arm64)
		rule_set_place(&rule, UNWIND_RA, UNWIND_AT_CFA, -8);
	if (frame_size && is_arm64) {
		rule_set_place(&rule, UNWIND_RA, UNWIND_AT_BASE, 0);
		rule_set_place(&rule, UNWIND_FP, UNWIND_AT_BASE, -8);
	} else if (frame_size) {
		rule_set_place(&rule, UNWIND_FP, UNWIND_AT_CFA, -16);
	}
	return rule;
}

/* The same by way of the frame pointer, which survives a switch to the system stack. */
static struct unwind_rule switched_rule(bool is_arm64, int32_t frame_size)
{
	struct unwind_rule rule = sized_rule(is_arm64, frame_size);

	rule.cfa_register = is_arm64 ? DWARF_ARM64_FP : DWARF_X86_RBP;
	rule.cfa_offset = is_arm64 ? frame_size + 8 : 16;
	rule_set_place(&rule, UNWIND_RA, UNWIND_AT_BASE, 8);
	rule_set_place(&rule, UNWIND_FP, UNWIND_AT_BASE, 0);
	return rule;
}

/* Where a function that switches stacks has set its frame pointer, or 0 if it never does. */
static uint64_t frame_pointer_set(const struct elf_file *file, const go_range_vec *sizes)
{
	vec_each(range, sizes) {
		struct cursor code = elf_bytes_at(file, range->start);

		if (!range->value)
			continue;
		if (elf_is_arm64(file)) /* sub x29, sp, #8 */
			return cursor_uint_at(code, 4, 4) == 0xd10023fd
				       ? range->start + ARM64_PROLOGUE_SIZE
				       : 0;
		if (cursor_starts_with(code, "\x48\x89\xe5", 3)) /* mov rbp, rsp */
			return range->start + 3;
		/* Before 1.21: mov [rsp+n], rbp; lea rbp, [rsp+n] */
		return cursor_starts_with(code, "\x48\x89\x6c\x24", 4) ? range->start + 10 : 0;
	}
	return 0;
}

static void add_rules(const struct elf_file *file, const struct go_function *function,
		      const go_range_vec *sizes, struct builder *builder)
{
	/* These leave the goroutine, which may already run elsewhere, and start a stack afresh. */
	static const char *const fresh[] = { "runtime.mcall", "runtime.morestack", NULL };
	/* A signal handler makes these look as if the interrupted instruction had called them. */
	static const char *const injected[] = { "runtime.asyncPreempt", "runtime.sigpanic0", NULL };
	uint64_t switched_from =
		function->switches_stacks ? frame_pointer_set(file, sizes) : UINT64_MAX;
	bool is_arm64 = elf_is_arm64(file), is_injected = is_one_of(function->name, injected);
	bool is_root = function->is_root && !streq(function->name, "runtime.sigtramp");

	/* On arm64 an injected call leaves a frame that the table does not describe. */
	if (is_root || is_one_of(function->name, fresh) || !switched_from ||
	    (is_injected && is_arm64)) {
		builder_add_kind(builder, function->start, function->end,
				 is_root || is_one_of(function->name, fresh) ? UNWIND_ROOT
									     : UNWIND_UNSUPPORTED,
				 RULE_FROM_RUNTIME);
		return;
	}
	vec_each(range, sizes) {
		if (range->value < 0 || range->value > INT32_MAX / 2)
			continue;

		struct unwind_rule sized = sized_rule(is_arm64, range->value);
		struct unwind_rule switched = switched_rule(is_arm64, range->value);
		uint64_t split = range->value ? MIN(MAX(switched_from, range->start), range->end)
					      : range->end;

		sized.kind |= is_injected ? UNWIND_CALLER_INTERRUPTED : 0;
		builder_add_rule(builder, range->start, split, &sized, RULE_FROM_RUNTIME);
		if (split < range->end)
			builder_add_rule(builder, split, range->end, &switched, RULE_FROM_RUNTIME);
	}
}

bool go_add_functions(struct elf_file *file, struct builder *builder)
{
	autovec go_range_vec sizes = {};
	struct go_function function;
	struct go_table table;

	if (!go_table_open(file, &table))
		return false;
	for (uint64_t i = 0; i < table.function_count; i++) {
		if (!go_table_function(&table, i, &function))
			continue;
		go_table_ranges(&table, &function, function.frame_sizes, &sizes);
		/* The table also lists C functions that Go's own linker took in, with no frame
		 * sizes. */
		if (sizes.len) {
			function.end = vec_last(&sizes).end;
			claims_add(&builder->described, function.start, function.end, 0, 0);
			add_rules(file, &function, &sizes, builder);
			claims_add(&builder->symbols, function.start, function.end,
				   builder_string(builder, function.name), RANK_RUNTIME);
		}
	}
	return true;
}

struct line_reader {
	struct builder *builder;
	struct go_table table;
	struct go_function function;
	go_range_vec files, lines, inline_numbers;
};

static int32_t value_at(const go_range_vec *ranges, uint64_t address)
{
	const struct go_range *range = ranges->at;

	if (!ranges->len || address >= vec_last(ranges).end)
		return -1;
	for (size_t count = ranges->len; count > 1; count -= count / 2)
		range += range[count / 2].start <= address ? count / 2 : 0;
	return range->value;
}

static uint32_t file_string(struct line_reader *reader, int32_t number)
{
	return builder_string(reader->builder,
			      go_table_file(&reader->table, &reader->function, number));
}

static void add_lines(struct line_reader *reader)
{
	size_t next = 0;

	vec_each(file, &reader->files) {
		uint32_t name = file_string(reader, file->value);

		for (; next < reader->lines.len; next++) {
			const struct go_range *line = &reader->lines.at[next];

			if (line->value > 0 && name)
				builder_add_line(reader->builder, MAX(line->start, file->start),
						 MIN(line->end, file->end),
						 (struct index_line){ name, line->value });
			if (line->end > file->end)
				break;
		}
	}
}

static bool add_inlined_call(struct line_reader *reader, uint32_t number, uint32_t first)
{
	struct go_inlined_call call;

	if (!go_table_inlined_call(&reader->table, &reader->function, number, &call))
		return false;

	int32_t parent = value_at(&reader->inline_numbers, call.site);

	if (parent >= (int32_t)number)
		return false;
	vec_push(&reader->builder->inlines,
		 (struct index_inline){
			 .name = builder_string(reader->builder, call.name),
			 .parent = parent < 0 ? INDEX_NONE : first + parent,
			 .call = { file_string(reader, value_at(&reader->files, call.site)),
				   value_at(&reader->lines, call.site) },
		 });
	return true;
}

static void add_inlines(struct line_reader *reader)
{
	uint32_t first = reader->builder->inlines.len, count = 0;

	vec_each(range, &reader->inline_numbers)
		if (range->value >= 0)
			count = MAX(count, (uint32_t)range->value + 1);
	for (uint32_t i = 0; i < count; i++) {
		if (count > MAX_INLINED_CALLS || !add_inlined_call(reader, i, first)) {
			reader->builder->inlines.len = first;
			return;
		}
	}
	vec_each(range, &reader->inline_numbers)
		if (range->value >= 0)
			claims_add(&reader->builder->inline_claims, range->start, range->end,
				   first + range->value, 0);
}

bool go_add_lines(struct elf_file *file, struct builder *builder)
{
	struct line_reader reader = { .builder = builder };
	const struct go_function *function = &reader.function;

	if (!go_table_open(file, &reader.table))
		return false;
	for (uint64_t i = 0; i < reader.table.function_count; i++) {
		if (!go_table_function(&reader.table, i, &reader.function))
			continue;
		go_table_ranges(&reader.table, function, function->files, &reader.files);
		go_table_ranges(&reader.table, function, function->lines, &reader.lines);
		go_table_ranges(&reader.table, function, function->inline_numbers,
				&reader.inline_numbers);
		add_lines(&reader);
		add_inlines(&reader);
	}
	vec_free(&reader.files);
	vec_free(&reader.lines);
	vec_free(&reader.inline_numbers);
	return true;
}
