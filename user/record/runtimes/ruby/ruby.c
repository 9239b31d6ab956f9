/* The runtime for Ruby's own interpreter, CRuby. bpf/runtimes/ruby lists its frames. */
#include "base/text.h"
#include "bpf/runtimes/ruby/abi.h"
#include "record/objects/scripts.h"
#include "record/runtimes/ruby/detect.h"
#include "symbolizer/unwind/functions.h"

/* The index of lines counts the entries up to each position, in two ways. */
#define EARLY_POSITIONS 54
#define EARLY_SIZE 48
#define BLOCK_POSITIONS 512
#define BLOCK_SIZE 80

/* As in Ruby's own backtraces: `block in Cart#total`, and `Cart.load`. */
static void name_script(const struct script_code *code, struct buf *function, struct buf *file)
{
	autobuf struct buf owner = {}, label = {};

	scripts_add_text(file, code, SCRIPT_FILE);
	if (!scripts_add_text(&label, code, SCRIPT_NAME)->len)
		return;

	const char *method = label.at;

	for (const char *in; *method != '<' && (in = strstr(method, " in "));)
		method = in + strlen(" in ");
	buf_add(function, label.at, method - label.at);
	/* The name of an anonymous class has its address. */
	if (*method != '<' && scripts_add_text(&owner, code, SCRIPT_OWNER)->len && *owner.at != '#')
		buf_printf(function, "%s%c", owner.at,
			   code->form == RUBY_SINGLETON_METHOD ? '.' : '#');
	buf_add_text(function, method);
}

/* How many entries of the table of lines begin at or before a position. */
static uint64_t count_entries(struct cursor index, uint64_t position)
{
	if (position < EARLY_POSITIONS)
		return cursor_uint_at(index, position / 9 * 8, 8) >> position % 9 * 7 & 0x7f;
	position -= EARLY_POSITIONS;

	struct cursor block =
		cursor_from(index, EARLY_SIZE + position / BLOCK_POSITIONS * BLOCK_SIZE);
	unsigned word = position % BLOCK_POSITIONS / 64;
	uint64_t before_word = word ? cursor_uint_at(block, 8, 8) >> 9 * (word - 1) & 0x1ff : 0;
	uint64_t bits = cursor_uint_at(block, 16 + 8 * word, 8) << (63 - position % 64);

	return block.left < BLOCK_SIZE
		       ? 0
		       : cursor_uint_at(block, 0, 4) + before_word + __builtin_popcountll(bits);
}

/* The offset is the position of the next instruction, or 0 if that is not known. */
static int64_t line_at(const struct script_code *code, uint64_t offset)
{
	struct cursor index = code->parts[SCRIPT_LINE_INDEX];

	if (!offset)
		return code->first_line;

	uint64_t count = index.left ? count_entries(index, offset - 1) : 1;

	return count ? (int32_t)cursor_uint_at(code->parts[SCRIPT_LINES],
					       (count - 1) * RUBY_LINE_ENTRY_SIZE, 4)
		     : 0;
}

static enum loop_part part_of_loop(const char *function)
{
	if (is_function_named(function, RUBY_LOOP) || is_function_named(function, "vm_exec"))
		return LOOP_ENTRY;
	return is_function_named(function, RUBY_LOOP_BODY) ||
			       is_function_named(function, "vm_exec_loop")
		       ? LOOP_BODY
		       : LOOP_NONE;
}

const struct runtime ruby_runtime = {
	.title = "Ruby",
	.releases = "3.1 to 4.0",
	.programs = "ruby*",
	.detect = ruby_detect,
	.name_script = name_script,
	.line_at = line_at,
	.part_of_loop = part_of_loop,
};
