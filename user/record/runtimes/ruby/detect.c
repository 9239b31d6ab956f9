#include "record/runtimes/ruby/detect.h"

#include "bpf/runtimes/ruby/abi.h"
#include "symbolizer/elf/elf_symbols.h"
#include "symbolizer/unwind/functions.h"

/* The body has the code of every instruction. Nothing else that the loop calls is as large. */
#define MIN_BODY_SIZE (16U << 10)
#define MAX_FOLLOWED_CALLS 64

static const struct ruby_layout layouts[] = {
	{ 31, .thread_context = 40, .frame_size = 64, .body_lines = 120, .singleton_bit = 12,
	  .last_operator = 169 },
	{ 32, .thread_context = 48, .frame_size = 64, .body_lines = 112, .singleton_bit = 12,
	  .last_operator = 169 },
	{ 33, .thread_context = 48, .frame_size = 56, .body_lines = 112, .singleton_bit = 12,
	  .last_operator = 169, .class_path = 152, .class_attached = 128 },
	{ 34, .thread_context = 48, .frame_size = 56, .body_lines = 112, .singleton_bit = 13,
	  .last_operator = 170, .class_path = 152, .class_attached = 128 },
	{ 40, .thread_context = 48, .frame_size = 56, .body_lines = 112, .singleton_bit = 13,
	  .last_operator = 171, .class_path = 152, .class_attached = 136 },
};

/* Tail calls are jumps. */
static u64_vec callees_of(const struct functions *functions, uint64_t function)
{
	CLEANUP(references_free)
	struct references references = functions_references(functions, function);
	u64_vec callees = {};

	vec_each(target, &references.jumps)
		vec_push(&callees, *target);
	vec_each(target, &references.calls)
		vec_push(&callees, *target);
	callees.len = MIN(callees.len, MAX_FOLLOWED_CALLS);
	return callees;
}

static uint64_t find_body(const struct functions *functions, uint64_t loop)
{
	autovec u64_vec callees = callees_of(functions, loop);

	vec_each(callee, &callees)
		if (functions_at(functions, *callee).size >= MIN_BODY_SIZE)
			return *callee;
	return 0;
}

/* rb_iseq_eval() pushes a frame and runs the loop, which is the one callee that calls the body. */
static bool name_loop(const struct functions *functions)
{
	uint64_t exported = elf_symbol_address(functions->file, RUBY_LOOP);
	autovec u64_vec candidates =
		callees_of(functions, elf_symbol_address(functions->file, "rb_iseq_eval"));

	if (exported) {
		candidates.len = 0;
		vec_push(&candidates, exported);
	}
	vec_each(loop, &candidates) {
		uint64_t body = find_body(functions, *loop);

		if (body) {
			functions_name(functions, *loop, RUBY_LOOP);
			functions_name(functions, body, RUBY_LOOP_BODY);
			return true;
		}
	}
	return false;
}

/* The table begins with the last ID so far, which is a little above the operators', and no more. */
static bool is_symbol_table(const struct elf_file *file, uint64_t address, unsigned last_operator)
{
	struct cursor start = elf_bytes_at(file, address);

	return start.left >= 24 && cursor_uint_at(start, 0, 8) - last_operator - 1 < 256 &&
	       !cursor_uint_at(start, 8, 8) && !cursor_uint_at(start, 16, 8);
}

/* NOLINTNEXTLINE(misc-no-recursion): `depth` bounds it */
static uint64_t find_symbol_table(const struct functions *functions, uint64_t function,
				  unsigned last_operator, unsigned depth)
{
	CLEANUP(references_free)
	struct references references = functions_references(functions, function);
	autovec u64_vec callees = depth ? callees_of(functions, function) : (u64_vec){};
	uint64_t table = 0;

	vec_each(variable, &references.variables)
		if (is_symbol_table(functions->file, *variable, last_operator))
			return *variable;
	for (size_t i = 0; i < MIN(callees.len, 8) && !table; i++)
		table = find_symbol_table(functions, callees.at[i], last_operator, depth - 1);
	return table;
}

void ruby_detect(const struct elf_file *file, struct builder *builder)
{
	struct index_runtime *detected = &builder->header.runtime;
	uint64_t version = elf_symbol_address(file, "ruby_api_version");

	if (!version || !elf_symbol_address(file, "rb_iseq_eval"))
		return;

	CLEANUP(functions_close) struct functions functions = functions_open(file, builder);
	unsigned major = cursor_uint_at(elf_bytes_at(file, version), 0, 4);
	unsigned minor = cursor_uint_at(elf_bytes_at(file, version), 4, 4);

	*detected = (struct index_runtime){ RUNTIME_RUBY, ROLE_INTERPRETER };
	snprintf(detected->version, sizeof(detected->version), "%u.%u", major, minor);
	for (size_t i = 0; i < ARRAY_SIZE(layouts); i++) {
		if (minor >= 10 || layouts[i].release != 10 * major + minor ||
		    !name_loop(&functions))
			continue;
		memcpy(detected->data, &layouts[i], sizeof(*layouts));
		detected->state_address =
			find_symbol_table(&functions, elf_symbol_address(file, "rb_id2str"),
					  layouts[i].last_operator, 2);
	}
}
