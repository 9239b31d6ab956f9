#include "exchange/import/perf_script.h"

#include <ctype.h>

#include "base/dates/duration.h"
#include "base/text.h"
#include "exchange/import/java_chain.h"
#include "exchange/import/perf_header.h"

#define HEX_DIGITS "0123456789abcdef"
#define FIRST_KERNEL_ADDRESS 0xffff000000000000
/* perf marks the boundary between kernel and user frames with an address from here up. */
#define FIRST_CONTEXT_MARKER (UINT64_MAX - 4095)
/* This is the default of kernel.perf_event_max_stack, at which perf silently drops callers. */
#define PERF_MAX_STACK 127
#define TASK_COMM_SIZE 16

struct parser {
	struct lines *lines;
	struct imported *imported;
	const char *event;
	struct perf_header header;
	size_t chain_length;
	bool has_sample, has_indented_chain, follows_frame, has_headers, has_bare_names;
};

/* `perf record -k` notes one moment as "... = 1798168320.5 (TOD) = 1524.4 (monotonic)". */
static void read_reference_time(const char *line, struct imported *imported)
{
	char time[32], clock[32];
	int64_t parsed_time, parsed_clock;

	if (sscanf(line, "# reference time: %*s %*s = %31s (TOD) = %31s", time, clock) == 2 &&
	    duration_parse(time, &parsed_time) && duration_parse(clock, &parsed_clock)) {
		imported->time_at_start = parsed_time;
		imported->clock_at_start = parsed_clock;
	}
}

void perf_script_read_comment(const char *line, struct imported *imported)
{
	struct tm date = { .tm_isdst = -1 };

	read_reference_time(line, imported);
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

static void reverse_from(u32_vec *frames, size_t first)
{
	for (size_t last = frames->len; first + 1 < last; first++, last--)
		SWAP(frames->at[first], frames->at[last - 1]);
}

/* Parses "ADDRESS NAME+0xOFFSET (FILE)", where the name, the offset and the file are optional. */
static void add_frame(struct parser *parser, char *text)
{
	uint64_t address = strtoull(text, &text, 16);
	char *name = text + strspn(text, " \t");
	const char *file = cut_file(name);
	char *offset = strrchr(name, '+');
	enum frame_kind kind = kind_of(address, file);
	bool has_file = *file && kind != FRAME_INLINED && !streq(file, "[unknown]");
	autofree char *by_file = NULL;
	size_t first = parser->imported->frames.len;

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
	java_chain_add(parser->imported, parser->lines, name, kind,
		       profile_add_module(&parser->imported->profile,
					  kind == FRAME_KERNEL ? "[kernel]"
					  : has_file	       ? file
							       : "",
					  ""));
	reverse_from(&parser->imported->frames, first);
	parser->follows_frame = parser->imported->frames.len > first;
}

/* Converts to wall-clock time. Times that are relative, or dates already, stay as they are. */
static int64_t time_of_day(const struct imported *imported, int64_t time)
{
	int64_t passed = time - imported->clock_at_start;

	return passed >= 0 && passed < 366 * DAY ? imported->time_at_start + passed : time;
}

static void finish_sample(struct parser *parser)
{
	struct imported *imported = parser->imported;
	const struct perf_header *header = &parser->header;
	const char *event = *header->event ? header->event : parser->event ?: header->has_period ? "events" : UNIT_OF_SAMPLES;
	u32_vec *frames = &imported->frames;

	if (!parser->has_sample)
		return;
	parser->has_sample = parser->follows_frame = false;
	if (imported->sums.len && imported->has_times != header->has_time)
		lines_fail(parser->lines, "some samples have a time, and some have none");
	imported->has_times = header->has_time;
	if (!frames->len)
		imported_add_frame(imported, parser->lines, "[unknown]", FRAME_USER, 0);
	if (!parser->chain_length || parser->chain_length == PERF_MAX_STACK)
		imported_add_frame(imported, parser->lines,
				   parser->chain_length ? "too-deep" : "no-stack", FRAME_INCOMPLETE,
				   0);
	imported_add_frame(imported, parser->lines, *header->comm ? header->comm : "[unknown]",
			   FRAME_USER, 0);
	reverse_from(frames, 0);

	struct imported_key key = {
		time_of_day(imported, header->time),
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
	parser->chain_length = 0;
	parser->has_indented_chain = false;
	if (header->frame) {
		line[perf_frame_end(header->frame) - line] = '\0';
		add_frame(parser, line + (header->frame - line));
	}
}

static void add_chain_frame(struct parser *parser, char *text)
{
	/* If -F asks only for the frames, samples have no header, and an empty line starts one. */
	if (!parser->has_sample && parser->has_headers)
		lines_fail(parser->lines, "an empty line parts this frame from its sample");
	if (!parser->has_sample)
		start_sample(parser, text, &(struct perf_header){});
	/* What looked like a frame in the header was the address of data, or a weight. */
	if (!parser->chain_length++)
		parser->imported->frames.len = 0;
	add_frame(parser, text);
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

/* When it prints source lines, perf marks an inlined frame on the source line instead. */
static void take_source_line(struct parser *parser, const char *line)
{
	struct imported *imported = parser->imported;

	if (!strstr(line, " (inlined)"))
		return;

	const char *text = profile_frame_text(&imported->profile, vec_last(&imported->frames));
	size_t length;

	frame_name_kind(text, &length);

	autofree char *name = must_asprintf("%.*s", (int)length, text);

	imported->frames.len--;
	imported_add_frame(imported, parser->lines, name, FRAME_INLINED, 0);
}

/* Returns false if the line is no part of the sample that is being read. */
static bool continue_sample(struct parser *parser, char *line, const struct perf_header *header,
			    bool follows_frame)
{
	char *text = line + strspn(line, " \t");

	if (!parser->has_sample || header->has_time)
		return false;
	if (follows_frame && !header->frame && is_source_line(line))
		take_source_line(parser, line);
	else if (parser->has_indented_chain && (*line == ' ' || starts_with(line, "\t IPC:")) &&
		 !header->has_padded_comm && !perf_is_chain_line(lines_peek(parser->lines)))
		finish_sample(parser); /* Registers and the like take the empty line's place. */
	else if (!parser->has_indented_chain && !parser->header.frame && !header->is_certain &&
		 !header->has_padded_comm && starts_with_address(text))
		add_chain_frame(parser, text);
	else
		return false;
	return true;
}

/* -F +srccode quotes the source as "|12    code". */
static bool is_quoted_source(const char *line)
{
	return *line == '|' && isdigit((unsigned char)line[1]);
}

static void parse_line(struct parser *parser, char *line)
{
	char *text = line + strspn(line, " \t");
	struct perf_header header = {};
	bool follows_frame = parser->follows_frame;

	parser->follows_frame = false;
	if (perf_is_chain_line(line)) {
		add_chain_frame(parser, text);
		parser->has_indented_chain = true;
		return;
	}

	bool is_header = perf_header_parse(line, &header);
	/* A thread's name alone can be any text. */
	bool is_name = *header.comm && (header.has_padded_comm ||
					(parser->has_bare_names && !*lines_peek(parser->lines)));

	if (perf_is_side_event(line) || is_quoted_source(line)) {
		finish_sample(parser);
	} else if (continue_sample(parser, line, &header, follows_frame)) {
		return;
	} else if (!header.is_certain && strlen(header.comm) >= TASK_COMM_SIZE &&
		   strpbrk(header.comm, "=,") &&
		   (header.frame || perf_is_chain_line(lines_peek(parser->lines)))) {
		lines_fail(parser->lines, "a tracepoint's fields cannot be told from the thread's "
					  "name. Add `event` to -F");
	} else if (*line != '\t' &&
		   (is_header || is_name || perf_is_chain_line(lines_peek(parser->lines)))) {
		parser->has_headers = true;
		parser->has_bare_names = !is_header;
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
