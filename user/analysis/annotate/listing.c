#include "analysis/annotate/listing.h"

#include <capstone/capstone.h>
#include <elf.h>
#include <errno.h>
#include <stddef.h>
#include <sys/stat.h>

#include "analysis/annotate/binary.h"
#include "base/clock.h"
#include "base/text.h"

#define MAX_FUNCTION_BYTES (4U << 20)
#define MAX_SOURCE_BYTES (16U << 20)
#define UNDECODED "(not decoded)"

struct lister {
	const struct hot_code *code;
	struct listing *listing;
	struct binary_file binary;
	csh capstone;
	const struct hot_address *next, *end;
};

static uint32_t add_text(struct listing *listing, const char *text, size_t length)
{
	char safe[PATH_MAX];

	return dict_add(&listing->strings, safe, text_escape(safe, sizeof(safe), text, length));
}

/* Appends an instruction, along with the samples and the source line at its address. */
static void add_instruction(struct lister *lister, uint64_t address, const char *text)
{
	struct instruction added = { address,
				     .text = add_text(lister->listing, text, strlen(text)) };
	struct source_line line = { "" };

	for (; lister->next < lister->end && lister->next->address == address; lister->next++) {
		amount_add(&added.amount, lister->next->amount);
		if (lister->next->line)
			line = (struct source_line){ lister->next->file, lister->next->line };
	}
	if (!line.line &&
	    (!lister->binary.index || !binary_find_line(&lister->binary, address, &line)))
		line = (struct source_line){ "" };
	added.file = add_text(lister->listing, line.file ?: "", strlen(line.file ?: ""));
	added.line = line.line;
	vec_push(&lister->listing->instructions, added);
}

static char *text_of(const struct lister *lister, const cs_insn *decoded)
{
	const char *operands = decoded->op_str, *number = operands + (*operands == '#');
	bool leaves = strstr(decoded->mnemonic, "call") || strstr(decoded->mnemonic, "jmp") ||
		      streq(decoded->mnemonic, "bl") || streq(decoded->mnemonic, "b");
	char *rest;
	uint64_t target = strtoull(number, &rest, 16);
	struct symbol symbol;
	bool is_named = leaves && starts_with(number, "0x") && !*rest &&
			binary_find_symbol(&lister->binary, target, &symbol) && symbol.name &&
			symbol.start == target;

	return must_asprintf("%-*s%s%s%s%s%s", *operands ? 7 : 0, decoded->mnemonic,
			     *operands ? " " : "", operands, is_named ? " <" : "",
			     is_named ? symbol.name : "", is_named ? ">" : "");
}

static bool is_in_function(const struct lister *lister, uint64_t address, uint64_t start)
{
	struct symbol symbol;

	return address - start < MAX_FUNCTION_BYTES &&
	       binary_find_symbol(&lister->binary, address, &symbol) && symbol.start == start;
}

/*
 * Lists the function that contains the next sample. After bytes that Capstone cannot decode, it
 * resumes at the following sample, because only that is sure to be the start of an instruction.
 */
static void add_function(struct lister *lister, cs_insn *decoded)
{
	struct symbol symbol;

	if (!binary_find_symbol(&lister->binary, lister->next->address, &symbol) ||
	    lister->next->address - symbol.start >= MAX_FUNCTION_BYTES)
		symbol.start = lister->next->address;

	uint64_t address = symbol.start;

	do {
		struct cursor bytes = binary_bytes_at(&lister->binary, address);
		const struct hot_address *later = lister->next;
		uint64_t after = address;

		while (later < lister->end && later->address <= address)
			later++;

		uint64_t next_sample = later < lister->end ? later->address : UINT64_MAX;
		bool is_decoded =
			bytes.left &&
			cs_disasm_iter(lister->capstone, &bytes.at, &bytes.left, &after, decoded) &&
			after <= next_sample;
		autofree char *text =
			is_decoded ? text_of(lister, decoded) : must_strdup(UNDECODED);

		add_instruction(lister, address, text);
		address = is_decoded ? after : next_sample;
	} while (is_in_function(lister, address, symbol.start));
}

static void disassemble(struct lister *lister)
{
	struct cursor header = cursor_over(lister->binary.bytes.bytes, lister->binary.bytes.size);
	uint64_t machine = cursor_uint_at(header, offsetof(Elf64_Ehdr, e_machine), 2);
	bool is_arm64 = machine == EM_AARCH64;

	if ((!is_arm64 && machine != EM_X86_64) ||
	    cs_open(is_arm64 ? CS_ARCH_ARM64 : CS_ARCH_X86, is_arm64 ? CS_MODE_ARM : CS_MODE_64,
		    &lister->capstone)) {
		lister->listing->problem = must_strdup("only x86-64 and arm64 can be disassembled");
		return;
	}
	if (!is_arm64)
		cs_option(lister->capstone, CS_OPT_SYNTAX, CS_OPT_SYNTAX_ATT);

	cs_insn *decoded = cs_malloc(lister->capstone);

	while (lister->next < lister->end) {
		const struct hot_address *first = lister->next;

		add_function(lister, decoded);
		if (lister->next == first)
			add_instruction(lister, first->address, UNDECODED);
	}
	cs_free(decoded, 1);
	cs_close(&lister->capstone);
}

/* Quotes a source file's lines, unless it changed after the build and so may not match. */
static void add_source_of(struct listing *listing, uint32_t file, int64_t built_at)
{
	const char *path = listing_string(listing, file);
	autobuf struct buf text = {};
	autovec string_vec lines = {};
	struct stat status;

	if (stat(path, &status) || !S_ISREG(status.st_mode) || !status.st_size ||
	    status.st_mtim.tv_sec * SECOND + status.st_mtim.tv_nsec > built_at ||
	    read_file(AT_FDCWD, path, O_NONBLOCK, MAX_SOURCE_BYTES, &text))
		return;
	for (char *rest = text.at, *line; (line = strsep(&rest, "\n"));) {
		for (char *space = line; (space = strpbrk(space, "\t\r"));)
			*space = ' ';
		vec_push(&lines, line + strspn(line, " "));
	}
	vec_each(instruction, &listing->instructions)
		if (instruction->file == file && instruction->line - 1 < lines.len)
			instruction->source = add_text(listing, lines.at[instruction->line - 1],
						       strlen(lines.at[instruction->line - 1]));
}

static void add_sources(struct listing *listing, int64_t built_at)
{
	autovec u32_vec was_tried = {};

	vec_each(instruction, &listing->instructions)
		if (instruction->file && !(*vec_grow_to(&was_tried, instruction->file))++)
			add_source_of(listing, instruction->file, built_at);
}

/* Opens the binary. Returns NULL if it is the one that was recorded, or else what is wrong. */
static char *open_recorded(struct lister *lister, const char *path, int64_t recorded_at)
{
	const struct binary_file *binary = &lister->binary;
	const char *wanted = lister->code->build_id;
	int error = binary_open(path, &lister->binary);

	if (error)
		return must_asprintf("cannot read %s: %s. Give a copy of it with --binary", path,
				     error == -ENOEXEC ? "it is no ELF file" : strerror(-error));
	if (!streq(binary->build_id, wanted))
		return must_asprintf("%s is not the binary that was recorded: its build ID is %s, "
				     "not %s. Give the old one with --binary",
				     path, *binary->build_id ? binary->build_id : "missing",
				     *wanted ? wanted : "missing");
	if (!*wanted && (binary->changed_at > recorded_at || !streq(path, lister->code->path)))
		return must_asprintf("%s may not be the binary that was recorded: it has no build "
				     "ID, and has changed or moved since",
				     path);
	return NULL;
}

void listing_compute(const struct hot_code *code, const char *path, struct listing *listing)
{
	struct lister lister = { code, listing, .next = code->addresses.at,
				 .end = code->addresses.at + code->addresses.len };

	*listing = (struct listing){};
	dict_add_text(&listing->strings, "");
	if (code->kind == FRAME_KERNEL && streq(code->path, "[kernel]")) {
		while (lister.next < lister.end)
			add_instruction(&lister, lister.next->address, "");
		return;
	}
	if (code->kind != FRAME_USER || *code->path != '/') {
		listing->problem = must_asprintf(
			"the recording has no file and addresses for %s, as for all JIT code and "
			"imports. `flamelog report --lines` may have its lines",
			code->symbol);
		return;
	}
	listing->problem = open_recorded(&lister, path ?: code->path, code->first_sampled);
	if (!listing->problem) {
		binary_load_debug_info(&lister.binary, path ?: code->path);
		disassemble(&lister);
		add_sources(listing, lister.binary.changed_at);
	}
	binary_close(&lister.binary);
}

void listing_free(struct listing *listing)
{
	dict_free(&listing->strings);
	vec_free(&listing->instructions);
	free(listing->problem);
}
