#include "import/perf_header.h"

#include <ctype.h>

#include "base/clock.h"
#include "base/text.h"

#define DIGITS "0123456789"
#define MAX_WORDS 32
/* perf pads these fields, which is all that tells one bare number from another. */
#define PID_WIDTH 5
#define PERIOD_WIDTH 10
#define ADDRESS_WIDTH 16
#define MAX_SECONDS 9000000000

struct word {
	char text[256];
	const char *start;
	size_t width; /* with its padding */
};

struct words {
	struct word at[MAX_WORDS + 1]; /* the one after the last is empty */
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

static bool is_address(const struct word *word)
{
	return *word->text && !word->text[strspn(word->text, DIGITS "abcdef")] &&
	       word->width >= ADDRESS_WIDTH;
}

static int64_t nanoseconds_of(const char *seconds)
{
	char *point;
	int64_t whole = strtoll(seconds, &point, 10), time = MIN(whole, MAX_SECONDS) * SECOND;

	for (int64_t unit = SECOND / 10; *point && isdigit((unsigned char)*++point); unit /= 10)
		time += (*point - '0') * unit;
	return time;
}

/* Returns the place of the event's word, or of the first word that is no part of the header. */
static int find_end_without_time(const struct words *words)
{
	int last_event = -1;

	for (int i = 0; i < words->count; i++) {
		if (is_address(&words->at[i]))
			return last_event < 0 ? i : last_event;
		if (!is_event(words->at[i].text))
			continue;
		if (i && (is_task(words->at[i - 1].text) || is_cpu(words->at[i - 1].text)))
			return i;
		last_event = i;
	}
	return last_event < 0 ? words->count : last_event;
}

/* -F +tod gives "2026-12-25 03:12:00.123456", in local time. Returns the words before it. */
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

static void take_who(const struct words *words, int end, struct perf_header *header)
{
	/* -F +misc gives letters for the CPU's mode. */
	if (end > 1 && !words->at[end - 1].text[strspn(words->at[end - 1].text, "KUHGg")] &&
	    (is_cpu(words->at[end - 2].text) || is_task(words->at[end - 2].text)))
		end--;
	if (end && is_cpu(words->at[end - 1].text))
		header->cpu = number_or_zero(words->at[--end].text + 1);
	if (end && is_task(words->at[end - 1].text) &&
	    (!header->is_padded || end == 1 || words->at[end - 1].width >= PID_WIDTH)) {
		const char *task = words->at[--end].text, *slash = strchr(task, '/');

		header->pid = number_or_zero(task);
		header->tid = slash ? number_or_zero(slash + 1) : header->pid;
	}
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
	bool is_bare_frame = *next->text && !next->text[strspn(next->text, DIGITS "abcdef")] &&
			     ends_with(line, ")");

	header->frame = is_address(next) || is_bare_frame ? next->start : NULL;
	take_who(&words, take_time_of_day(&words, end, header), header);
	header->is_certain =
		header->has_time || (*header->event && (header->tid || header->has_period));
	return header->is_certain || *header->event || header->tid || header->has_period ||
	       header->frame;
}
