/*
 * Indexes the two symbol tables that are text: a JIT runtime's perf map, and the kernel's kallsyms.
 */
#include <ctype.h>
#include <errno.h>

#include "base/text.h"
#include "symbolizer/index/builder.h"
#include "symbolizer/indexer.h"

/* The last symbol of a module has nothing after it to mark its end. */
#define MAX_KERNEL_SYMBOL_SIZE (64U << 10)

/* Consumes the next line. A last line without a newline is still being written, and is ignored. */
static char *take_line(struct input *text)
{
	char *line = text->bytes, *end = text->size ? memchr(line, '\n', text->size) : NULL;

	if (!end)
		return NULL;
	text->size -= end + 1 - line;
	text->bytes = end + 1;
	*end = '\0';
	if (end > line && end[-1] == '\r')
		end[-1] = '\0';
	return line;
}

/* Consumes a hexadecimal number, with or without 0x, and the blanks that must follow it. */
static bool take_hex(char **text, uint64_t *value)
{
	if (!isxdigit((unsigned char)**text))
		return false;
	*value = strtoull(*text, text, 16);

	size_t blanks = strspn(*text, " \t");

	*text += blanks;
	return blanks;
}

int index_perf_map(struct input text, int out)
{
	CLEANUP(builder_free) struct builder builder;
	uint64_t start, size;
	uint32_t number = 0;

	builder_init(&builder);
	for (char *line; (line = take_line(&text));)
		if (take_hex(&line, &start) && take_hex(&line, &size) && *line)
			claims_add(&builder.symbols, start, start + size,
				   builder_string(&builder, line), number++);
	builder.shared_claims = claims_find_conflicts(&builder.symbols);
	return builder_write(&builder, out);
}

static void add_variable(struct builder *builder, uint64_t address, const char *name)
{
	uint64_t start = kernel_variable_address(address);

	claims_add(&builder->symbols, start, start + MAX_KERNEL_SYMBOL_SIZE,
		   builder_string(builder, name), 0);
}

int index_kallsyms(struct input text, int out)
{
	CLEANUP(builder_free) struct builder builder;
	/* Without CONFIG_KALLSYMS_ALL, the only other symbols are the bounds of sections. */
	bool lists_variables =
		text.size && memmem(text.bytes, text.size, " init_task\n", strlen(" init_task\n"));
	bool has_addresses = false;
	uint64_t address;

	builder_init(&builder);
	for (char *line; (line = take_line(&text));) {
		if (!take_hex(&line, &address) || !address || !line[0] || line[1] != ' ')
			continue;

		char *name = line + 2;
		bool is_code = strchr("tTwW", line[0]);

		bool is_in_module = strchr(name, '\t');

		/* Modules list the assembler's marks too, such as arm64's $x. */
		if (*name == '$' || starts_with(name, ".L"))
			continue;
		name[strcspn(name, "\t ")] = '\0';
		if (lists_variables && !is_code && !is_in_module)
			add_variable(&builder, address, strchr("bBdD", line[0]) ? name : "");
		if (streq(name, "_stext"))
			builder.header.kernel_start = address;
		if (streq(name, "_etext"))
			builder.header.kernel_end = address;
		/* Data and end-of-text symbols name nothing, but end the function before them. */
		if (!is_code || streq(name, "_etext") || streq(name, "_einittext"))
			name[0] = '\0';
		has_addresses = true;
		/* Each claim is overridden by the next, since equal ranks go to the later start. */
		claims_add(&builder.symbols, address, address + MAX_KERNEL_SYMBOL_SIZE,
			   builder_symbol_name(&builder, name), 0);
	}
	return has_addresses ? builder_write(&builder, out) : -EPERM;
}
