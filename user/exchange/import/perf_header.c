#include "exchange/import/perf_header.h"

#include <ctype.h>

#include "base/clock.h"
#include "base/text.h"

#define DIGITS "0123456789"
#define HEX_DIGITS DIGITS "abcdef"
#define MAX_WORDS 32
/* perf pads these fields to fixed widths, and only the width tells one bare number from another. */
#define PID_WIDTH 5
#define PERIOD_WIDTH 10
#define ADDRESS_WIDTH 16
#define COMM_WIDTH 16
#define MAX_SECONDS 9000000000

struct word {
	char text[256];
	const char *start;
	size_t width; /* It includes the padding. */
};

struct words {
	struct word at[MAX_WORDS + 1]; /* An empty word follows the last. */
	int count;
};

static void split(const char *line, struct words *words)
{
	for (words->count = 0; words->count < MAX_WORDS && *line; words->count++) {
		struct word *word = &words->at[words->count];
		size_t padding = strspn(line, " \t"), length = strcspn(line + padding, " \t");
		size_t kept = MIN(length, sizeof(word->text) - 1);

		word->start = line + padding;
		word->width = padding + length - (words->count > 0);
		memcpy(word->text, word->start, kept);
		word->text[kept] = '\0';
		line += padding + length;
	}
	words->at[words->count] = (struct word){ .start = line };
}

/* In the shape, 9 stands for one digit or more. */
static bool has_shape(const char *text, const char *shape)
{
	for (; *shape; shape++) {
		size_t length = *shape == '9' ? strspn(text, DIGITS) : *text == *shape;

		if (!length)
			return false;
		text += length;
	}
	return !*text;
}

static bool is_task(const char *text)
{
	return has_shape(text, "9") || has_shape(text, "9/9") || has_shape(text, "9/-9") ||
	       has_shape(text, "-9") || has_shape(text, "-9/-9");
}

static bool is_cpu(const char *text)
{
	return (has_shape(text, "[9]") && strlen(text) > strlen("[00]")) || streq(text, "[-01]");
}

static bool is_event(const char *text)
{
	return ends_with(text, ":") && strlen(text) > 1 && !has_shape(text, "9.9:");
}

static size_t hex_word_length(const char *text)
{
	size_t length = strspn(text, HEX_DIGITS);

	return length <= ADDRESS_WIDTH && strchr(" \t", text[length]) ? length : 0;
}

static bool is_address(const struct word *word)
{
	return hex_word_length(word->text) && word->width >= ADDRESS_WIDTH;
}

/* Without call chains perf pads a thread's name as it does an address, and "cc1" is hexadecimal. */
static bool is_padded_hex_name(const struct word *word)
{
	return word->width == COMM_WIDTH && isalpha((unsigned char)*word->text) &&
	       strlen(word->text) < strlen("aaaab0000000");
}

bool perf_is_chain_line(const char *line)
{
	size_t indent = strspn(line, " \t"), length = hex_word_length(line + indent);

	return length && (*line == '\t' || indent + length == ADDRESS_WIDTH + 4 ||
			  indent + length == ADDRESS_WIDTH + 8);
}

bool perf_is_side_event(const char *line)
{
	return starts_with(line, "PERF_RECORD_") ||
	       (*line != '\t' && strstr(line, " PERF_RECORD_"));
}

static const char *first_of_later_fields(const char *text)
{
	static const char *const starts[] = { " ABI:", " ilen: ", " insn: ", "\t" };
	const char *end = text + strlen(text);

	for (size_t i = 0; i < ARRAY_SIZE(starts); i++) {
		const char *start = strstr(text, starts[i]);

		end = start && start < end ? start : end;
	}
	/* A stack of branches is "0xFROM/0xTO/...". */
	for (const char *at = text; (at = strstr(at, " 0x")) && at < end; at++)
		if (starts_with(at + 3 + strspn(at + 3, HEX_DIGITS), "/0x"))
			return at;
	return end;
}

const char *perf_frame_end(const char *frame)
{
	/* Page sizes come last, and before them a physical address. */
	for (const char *end = first_of_later_fields(frame), *gap;; end = gap) {
		const char *word = memrchr(frame, ' ', end - frame);

		if (!word)
			return end;
		for (gap = ++word; gap[-1] == ' ';)
			gap--;

		size_t length = end - word, digits = strspn(word, DIGITS);
		bool is_size = (length == 3 && starts_with(word, "N/A")) ||
			       (digits && digits + 1 == length && strchr("KMG", word[digits]));

		if (length && !is_size &&
		    (hex_word_length(word) != length || end - gap < ADDRESS_WIDTH))
			return end;
	}
}

/* Data addresses and weights are padded alike, but come before the instruction's address. */
static const char *find_frame(const char *line, const char *rest)
{
	const char *end = first_of_later_fields(rest), *frame = NULL;

	while (rest > line && rest[-1] == ' ')
		rest--;
	for (const char *word; (word = rest + strspn(rest, " ")) < end;) {
		size_t length = strcspn(word, " ");

		if (hex_word_length(word) && word + length - rest >= ADDRESS_WIDTH + (rest > line))
			frame = word;
		rest = word + length;
	}
	return frame;
}

static int64_t nanoseconds_of(const char *seconds)
{
	char *point;
	int64_t whole = strtoll(seconds, &point, 10), time = MIN(whole, MAX_SECONDS) * SECOND;

	for (int64_t unit = SECOND / 10; *point && isdigit((unsigned char)*++point); unit /= 10)
		time += (*point - '0') * unit;
	return time;
}

/* Returns the index of the event's word, or of the first word that is no part of the header. */
static int find_end_without_time(const struct words *words)
{
	for (int i = 0; i < words->count; i++) {
		const struct word *word = &words->at[i];

		if (is_address(word) && (i || !is_padded_hex_name(word)))
			return i;
		if (!is_event(word->text))
			continue;
		/*
		 * "tmux: server" is a thread's name. Only a tracepoint, "GROUP:NAME:", has words
		 * after it.
		 */
		if ((i && (is_task(word[-1].text) || is_cpu(word[-1].text))) || !*word[1].text ||
		    is_address(&word[1]) || strchr(word->text, ':')[1])
			return i;
	}
	return words->count;
}

/* Parses -F +tod's local "2026-12-25 03:12:00.123456". Returns the number of words before it. */
static int take_time_of_day(const struct words *words, int end, struct perf_header *header)
{
	struct tm date = { .tm_isdst = -1 };

	if (end < 2 || !has_shape(words->at[end - 1].text, "9:9:9.9") ||
	    !strptime(words->at[end - 2].start, "%Y-%m-%d %H:%M:%S", &date) || date.tm_year > 300)
		return end;

	time_t second = mktime(&date);

	header->has_time = true;
	header->time =
		MAX(second, 0) * SECOND + nanoseconds_of(strchr(words->at[end - 1].text, '.'));
	return end - 2;
}

static uint32_t number_or_zero(const char *text)
{
	long number = strtol(text, NULL, 10);

	return number > 0 && number <= INT32_MAX ? number : 0;
}

/* -F +misc gives letters for the CPU's mode. */
static bool is_mode(const char *text, const char *before)
{
	return streq(text, "K") || streq(text, "U") ||
	       (!text[strspn(text, "KUHGg")] && (is_cpu(before) || is_task(before)));
}

static void take_who(const char *line, const struct words *words, int end,
		     struct perf_header *header)
{
	if (end && is_mode(words->at[end - 1].text, end > 1 ? words->at[end - 2].text : ""))
		end--;
	if (end && is_cpu(words->at[end - 1].text))
		header->cpu = number_or_zero(words->at[--end].text + 1);
	/* The 12 of "Worker 12" is too narrow for a PID, unless the text has lost its padding. */
	if (end && is_task(words->at[end - 1].text) &&
	    (!header->is_padded || end == 1 || words->at[end - 1].width >= PID_WIDTH)) {
		const char *task = words->at[--end].text, *slash = strchr(task, '/');

		header->pid = number_or_zero(task);
		header->tid = slash ? number_or_zero(slash + 1) : header->pid;
	}
	header->has_padded_comm =
		end &&
		words->at[end - 1].start + strlen(words->at[end - 1].text) == line + COMM_WIDTH;
	if (end)
		snprintf(header->comm, sizeof(header->comm), "%.*s",
			 (int)(words->at[end - 1].start - words->at->start +
			       strlen(words->at[end - 1].text)),
			 words->at->start);
}

static void take_period(const struct word *word, struct perf_header *header)
{
	header->has_period = true;
	header->is_padded = word->width >= PERIOD_WIDTH;
	if (!text_to_uint(word->text, UINT64_MAX, &header->period))
		header->period = UINT64_MAX;
}

static bool is_period_without_time(const struct words *words, int at)
{
	return at >= 0 && has_shape(words->at[at].text, "9") &&
	       (words->at[at].width >= PERIOD_WIDTH ||
		(at &&
		 (is_cpu(words->at[at - 1].text) || has_shape(words->at[at - 1].text, "9/9"))));
}

bool perf_header_parse(const char *line, struct perf_header *header)
{
	struct words words;
	int end = 0, rest;

	*header = (struct perf_header){};
	split(line, &words);
	while (end < words.count && !has_shape(words.at[end].text, "9.9:"))
		end++;
	if (end < words.count) {
		header->has_time = true;
		header->time = nanoseconds_of(words.at[end].text);
		rest = end + 1;
		if (has_shape(words.at[rest].text, "9") && !is_address(&words.at[rest]))
			take_period(&words.at[rest++], header);
	} else {
		rest = end = find_end_without_time(&words);
		if (is_period_without_time(&words, end - 1))
			take_period(&words.at[--end], header);
	}
	if (is_event(words.at[rest].text)) {
		memcpy(header->event, words.at[rest++].text, sizeof(header->event));
		header->event[strlen(header->event) - 1] = '\0';
	}

	const struct word *next = &words.at[rest];
	bool is_bare_frame = hex_word_length(next->text) && ends_with(line, ")");

	header->frame = find_frame(line, next->start) ?: is_bare_frame ? next->start : NULL;
	if (!header->has_period)
		header->is_padded = strstr(line, "  ") || (!header->has_time && !*header->event);
	take_who(line, &words, take_time_of_day(&words, end, header), header);
	header->is_certain =
		header->has_time || (*header->event && (header->tid || header->has_period));
	return header->is_certain || *header->event || header->tid || header->has_period ||
	       header->frame;
}
