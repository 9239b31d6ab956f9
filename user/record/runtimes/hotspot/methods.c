#include "record/runtimes/hotspot/methods.h"

#include "record/runtimes/hotspot/java_names.h"

#define HAS_LINE_TABLE 1
#define MAX_LINE_TABLE_SIZE (1U << 20)
#define LINE_ESCAPE 0xff
#define FIRST_HIGH_BYTE 192
#define MAX_COMPRESSED_BYTES 5

uint32_t take_compressed(struct cursor *stream, bool avoids_zero_bytes)
{
	uint32_t sum = 0;

	for (int i = 0; i < MAX_COMPRESSED_BYTES; i++) {
		uint32_t byte = cursor_uint(stream, 1);

		sum += (byte - avoids_zero_bytes) << 6 * i;
		if (byte < FIRST_HIGH_BYTE)
			break;
	}
	return sum;
}

static uint32_t take_signed(struct cursor *stream, bool avoids_zero_bytes)
{
	uint32_t value = take_compressed(stream, avoids_zero_bytes);

	return value >> 1 ^ -(value & 1);
}

uint32_t line_of_bytecode(struct cursor table, bool avoids_zero_bytes, int32_t bytecode)
{
	uint32_t at = 0, line = 0, best_at = 0, best_line = 0;

	/* The entries need not be in order. */
	for (unsigned pair; (pair = cursor_uint(&table, 1));) {
		at += pair == LINE_ESCAPE ? take_signed(&table, avoids_zero_bytes) : pair >> 3;
		line += pair == LINE_ESCAPE ? take_signed(&table, avoids_zero_bytes) : pair & 7;
		if (at <= (uint32_t)MAX(bytecode, 0) && at >= best_at) {
			best_at = at;
			best_line = line;
		}
	}
	return best_line;
}

static uint64_t pool_symbol(struct target_memory *memory, const struct hotspot_vm *vm,
			    uint64_t pool, uint64_t index_address)
{
	uint64_t index = memory_uint(memory, index_address, 2);

	return index ? memory_word(memory, pool + vm->pool_size + 8 * index) : 0;
}

struct java_method method_find(struct target_memory *memory, const struct hotspot_layout *layout,
			       uint64_t method)
{
	const struct hotspot_vm *vm = &layout->vm;
	struct java_method found = { .constant = memory_word(memory, method + vm->method_const) };

	found.pool = memory_word(memory, found.constant + vm->const_pool);
	found.holder = memory_word(memory, found.pool + vm->pool_holder);
	found.class_name = memory_word(memory, found.holder + vm->class_name);
	found.name = pool_symbol(memory, vm, found.pool, found.constant + vm->const_name);
	return found;
}

static void add_symbol(struct target_memory *memory, const struct hotspot_layout *layout,
		       uint64_t symbol, struct buf *out)
{
	autobuf struct buf bytes = {};

	memory_append(memory, symbol + layout->symbol_body,
		      memory_uint(memory, symbol + layout->symbol_length, 2), UINT16_MAX, &bytes);
	/* No name is empty or holds a NUL, but most other memory does. */
	memory->failed |= !bytes.len || strlen(bytes.at) != bytes.len;
	java_add_text(out, cursor_over(bytes.at, bytes.len));
}

static uint32_t find_line(struct target_memory *memory, const struct hotspot_layout *layout,
			  uint64_t constant, int32_t bytecode)
{
	uint64_t start = layout->vm.const_size +
			 memory_uint(memory, constant + layout->vm.const_code_size, 2);
	uint64_t end = 8 * memory_uint(memory, constant + layout->const_total_size, 4);
	autobuf struct buf table = {};

	if (memory_uint(memory, constant + layout->const_flags, 1) & HAS_LINE_TABLE)
		memory_append(memory, constant + start, end - start, MAX_LINE_TABLE_SIZE, &table);
	return line_of_bytecode(cursor_over(table.at, table.len), layout->avoids_zero_bytes,
				bytecode);
}

/* Classes of different packages may have files of one name, so the package's folders go first. */
static void add_file(struct target_memory *memory, const struct hotspot_layout *layout,
		     const struct java_method *method, const char *class_name, struct buf *file)
{
	uint64_t symbol =
		pool_symbol(memory, &layout->vm, method->pool,
			    layout->class_source_file ? method->holder + layout->class_source_file
						      : method->pool + layout->pool_source_file);
	const char *last_slash = strrchr(class_name, '/');

	if (!symbol)
		return;
	buf_add(file, class_name, last_slash ? last_slash + 1 - class_name : 0);
	add_symbol(memory, layout, symbol, file);
}

void method_describe(struct target_memory *memory, const struct hotspot_layout *layout,
		     uint64_t method, int32_t bytecode, struct description *description)
{
	struct java_method found = method_find(memory, layout, method);
	autobuf struct buf name = {}, file = {};

	add_symbol(memory, layout, found.class_name, &name);
	if (!description->frame_count)
		add_file(memory, layout, &found, name.at, &file);
	java_tidy_class(&name);
	buf_add_char(&name, '.');
	add_symbol(memory, layout, found.name, &name);

	uint32_t line = file.len ? find_line(memory, layout, found.constant, bytecode) : 0;

	description_add(description, name.at, line ? file.at : "", line);
}
