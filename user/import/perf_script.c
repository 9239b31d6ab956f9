#include "import/perf_script.h"

#include "base/clock.h"
#include "base/text.h"
#include "import/perf_header.h"

#define HEX_DIGITS "0123456789abcdef"
#define FIRST_KERNEL_ADDRESS 0xffff000000000000
/* perf lists the boundaries between kernel and user frames as such addresses. */
#define FIRST_CONTEXT_MARKER (UINT64_MAX - 4095)

struct parser {
	struct lines *lines;
	struct imported *imported;
	const char *event;
	struct perf_header header;
	bool has_sample, has_call_chain;
};

void perf_script_read_comment(const char *line, struct imported *imported)
{
	struct tm date = { .tm_isdst = -1 };

	sscanf(line, "# hostname : %255s", imported->host);
	if (strptime(line, "# captured on : %a %b %d %H:%M:%S %Y", &date) && date.tm_year > 70 &&
	    date.tm_year < 300)
		imported->ended_at = mktime(&date) * SECOND;
}

/* Cuts "(FILE)" from the end. Both the name before it and the file can hold brackets. */
static const char *cut_file(char *text)
{
	size_t length = strlen(text);
	int depth = 0;

	for (size_t at = length; ends_with(text, ")") && at--;) {
		depth += (text[at] == ')') - (text[at] == '(');
		if (depth)
			continue;
		if (at && text[at - 1] != ' ')
			break;
		text[length - 1] = text[at - (at > 0)] = '\0';
		return text + at + 1;
	}
	return "";
}

static enum frame_kind kind_of(uint64_t address, const char *file)
{
	const char *name = basename(file);

	if (streq(file, "inlined"))
		return FRAME_INLINED;
	if (address >= FIRST_KERNEL_ADDRESS || starts_with(file, "[kernel") ||
	    starts_with(name, "vmlinux") || ends_with(name, ".ko") || strstr(name, ".ko."))
		return FRAME_KERNEL;
	return (starts_with(name, "perf-") && ends_with(name, ".map")) ||
			       starts_with(name, "jitted-")
		       ? FRAME_JIT
		       : FRAME_USER;
}

/* "ADDRESS NAME+0xOFFSET (FILE)", of which the name, the offset and the file may be missing. */
static void add_frame(struct parser *parser, char *text)
{
	uint64_t address = strtoull(text, &text, 16);
	char *name = text + strspn(text, " \t");
	const char *file = cut_file(name);
	char *offset = strrchr(name, '+');
	enum frame_kind kind = kind_of(address, file);
	bool has_file = *file && kind != FRAME_INLINED && !streq(file, "[unknown]");
	autofree char *by_file = NULL;

	if (address >= FIRST_CONTEXT_MARKER && address != UINT64_MAX)
		return;
	if (offset && starts_with(offset, "+0x") && !offset[3 + strspn(offset + 3, HEX_DIGITS)])
		*offset = '\0';
	if (!*name || streq(name, "[unknown]"))
		name = by_file = kind == FRAME_KERNEL ? must_strdup("[kernel]")
				 : kind == FRAME_JIT  ? must_strdup("[jit]")
				 : !has_file	      ? must_strdup("[unknown]")
				 : *file == '['	      ? must_strdup(file)
						      : must_asprintf("[%s]", basename(file));
	imported_add_frame(parser->imported, parser->lines, name, kind,
			   profile_add_module(&parser->imported->profile,
					      kind == FRAME_KERNEL ? "[kernel]"
					      : has_file	   ? file
								   : "",
					      ""));
}

static void finish_sample(struct parser *parser)
{
	struct imported *imported = parser->imported;
	const struct perf_header *header = &parser->header;
	const char *event = *header->event ? header->event : parser->event ?: UNIT_OF_SAMPLES;
	u32_vec *frames = &imported->frames;

	if (!parser->has_sample)
		return;
	parser->has_sample = false;
	if (imported->sums.len && imported->has_times != header->has_time)
		lines_fail(parser->lines, "some samples have a time, and some have none");
	imported->has_times = header->has_time;
	if (!frames->len)
		imported_add_frame(imported, parser->lines, "[unknown]", FRAME_USER, 0);
	if (!parser->has_call_chain)
		imported_add_frame(imported, parser->lines, "no-stack", FRAME_INCOMPLETE, 0);
	imported_add_frame(imported, parser->lines, *header->comm ? header->comm : "[unknown]",
			   FRAME_USER, 0);
	for (size_t i = 0; i < frames->len / 2; i++)
		SWAP(frames->at[i], frames->at[frames->len - 1 - i]);

	struct imported_key key = {
		header->time,
		imported_event(imported, parser->lines, event,
			       header->has_period ? unit_of_event(event) : UNIT_OF_SAMPLES),
		.task = profile_intern(&imported->profile.tasks,
				       (struct task){ header->pid, header->tid }),
		.cpu = header->cpu,
	};

	imported_add_sample(imported, parser->lines, key,
			    (struct sample_sum){ 1, header->has_period ? header->period : 1 });
}

static void start_sample(struct parser *parser, char *line, const struct perf_header *header)
{
	finish_sample(parser);
	parser->header = *header;
	parser->has_sample = true;
	parser->has_call_chain = false;
	if (header->frame)
		add_frame(parser, line + (header->frame - line));
}

static bool starts_with_address(const char *text)
{
	size_t length = strspn(text, HEX_DIGITS);

	return length && length <= 16 && (!text[length] || text[length] == ' ');
}

/* -F +srcline puts "  file.c:12" or "  lib.so[1a40]" under each frame. */
static bool is_source_line(const char *line)
{
	return starts_with(line, "  ") && line[2] != ' ' && strpbrk(line, ":[");
}

static void parse_line(struct parser *parser, char *line)
{
	char *text = line + strspn(line, " \t");
	struct perf_header header = {};
	bool is_header = *line != '\t' && perf_header_parse(line, &header);
	bool can_be_frame = parser->has_sample && !parser->header.frame && !header.is_certain;

	if (is_header && strstr(line, " PERF_RECORD_")) {
		finish_sample(parser);
	} else if (can_be_frame && starts_with_address(text)) {
		parser->has_call_chain = true;
		add_frame(parser, text);
	} else if (parser->has_sample && !header.is_certain && !header.frame &&
		   is_source_line(line)) {
		return;
	} else if (is_header || (!parser->has_sample && lines_peek(parser->lines) == '\t')) {
		if (!is_header)
			snprintf(header.comm, sizeof(header.comm), "%s", text);
		start_sample(parser, line, &header);
	} else {
		lines_fail(parser->lines,
			   "'%.60s' is neither the start of a sample of `perf script`, nor a frame "
			   "of one",
			   text);
	}
}

void perf_script_parse(struct lines *lines, char *line, const char *event,
		       struct imported *imported)
{
	struct parser parser = { lines, imported, event };

	for (; line; line = lines_next(lines)) {
		if (!line_says_nothing(line))
			parse_line(&parser, line);
		else if (!*line)
			finish_sample(&parser);
	}
	finish_sample(&parser);
}
