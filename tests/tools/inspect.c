/*
 * inspect FILE [DEBUG_FILE]: for each hexadecimal address on standard input, prints
 * what the symbolizer knows of it, as a line of JSON, to be compared with other tools.
 * inspect --index FILE: writes the index of the file's debug information.
 * inspect --runtime FILE: writes the data that BPF gets for an interpreter.
 */
#include <jansson.h>

#include "base/text.h"
#include "record/runtimes/runtimes.h"
#include "tests/tools/host_unwind.h"

static json_t *rule_json(const struct index *index, uint64_t address)
{
	struct cursor segments = index_section(index, INDEX_SEGMENTS);
	struct unwind_rule rule = {};

	for (const struct index_segment *segment;
	     (segment = cursor_take(&segments, sizeof(*segment)));)
		if (address - segment->address < segment->size)
			rule = rule_for_offset(index, address - segment->address + segment->offset);
	return json_pack("[iii[ii][ii][ii]]", rule.kind & UNWIND_KIND_MASK, rule.cfa_register,
			 rule.cfa_offset, UNWIND_PLACE(&rule, 0), rule.saved_offset[0],
			 UNWIND_PLACE(&rule, 1), rule.saved_offset[1], UNWIND_PLACE(&rule, 2),
			 rule.saved_offset[2]);
}

/* Innermost first, each as [function, file, line]. */
static json_t *frames_json(const struct index *index, const struct index *debug, uint64_t address,
			   struct symbol *symbol)
{
	struct inlined_call calls[MAX_INLINE_DEPTH];
	struct source_line line = { "" };
	size_t count = index_find_inlines(debug, address, calls);
	json_t *frames = json_array();

	index_find_line(debug, address, &line);
	for (size_t i = 0; i < count; line = calls[i++].call)
		json_array_append_new(frames,
				      json_pack("[ssi]", calls[i].name, line.file, line.line));
	index_find_function(index, debug, address, symbol);
	json_array_append_new(frames, json_pack("[s?si]", symbol->name, line.file, line.line));
	return frames;
}

/* The tests know its form from the runtime's abi.h. */
static int print_runtime_data(const struct index *index)
{
	const struct index_runtime *detected = &index_header(index)->runtime;

	return !detected->state_address ||
	       !fwrite(detected->data, sizeof(detected->data), 1, stdout);
}

static int print_index(struct input input, int out)
{
	return index_own_debug_info(input, STDOUT_FILENO) ?: index_own_debug_info(input, out);
}

int main(int argc, char **argv)
{
	if (streq(argv[1], "--runtime"))
		return print_runtime_data(index_from_file(runtimes_index_binary, argv[2]));

	if (streq(argv[1], "--index"))
		return !index_from_file(print_index, argv[2]);

	struct index *index = index_from_file(runtimes_index_binary, argv[1]);
	struct index *debug = index_from_file(index_own_debug_info, argv[argc - 1]);

	for (char line[64]; index && debug && fgets(line, sizeof(line), stdin);) {
		uint64_t address = strtoull(line, NULL, 16);
		struct symbol symbol = {};
		json_t *frames = frames_json(index, debug, address, &symbol);
		json_t *json = json_pack("{so so sI}", "rule", rule_json(index, address), "frames",
					 frames, "start", symbol.start);

		json_dumpf(json, stdout, JSON_COMPACT);
		json_decref(json);
		putchar('\n');
	}
	return !index || !debug;
}
