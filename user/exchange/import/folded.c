#include "exchange/import/folded.h"

#include "base/clock.h"
#include "base/text.h"
#include "exchange/import/java_chain.h"

#define DIGITS "0123456789"
/* A folded file of time does not say how many samples it had, so assume 99 Hz. */
#define USUAL_PERIOD (SECOND / 99)

static const char *last_field(const char *line)
{
	const char *field = line + strlen(line);

	while (field > line && field[-1] != ' ' && field[-1] != '\t')
		field--;
	return field;
}

bool folded_has_weight(const char *line)
{
	const char *field = last_field(line);

	return field > line && !field[strspn(field, DIGITS ".,")];
}

/* Some tools write whole numbers as 12.0. "1.000" may be a thousand, and is refused. */
static bool parse_weight(char *field, uint64_t *weight)
{
	char *point = strchr(field, '.');

	if (point && strlen(point + 1) != 3 && !point[1 + strspn(point + 1, "0")])
		*point = '\0';
	return text_to_uint(field, UINT64_MAX, weight);
}

static void add_frame(struct imported *imported, struct lines *lines, char *text)
{
	size_t length;
	enum frame_kind kind = frame_name_kind(text, &length);
	bool is_marker = kind == FRAME_INCOMPLETE;

	if (!imported->frames.len || frame_kind_is_wait(kind) ||
	    (is_marker && (imported->frames.len > 1 || !ends_with(text, "]")))) {
		kind = FRAME_USER;
	} else if (is_marker) {
		text[length - 1] = '\0';
		text += strlen(INCOMPLETE_PREFIX);
		if (text[strspn(text, "abcdefghijklmnopqrstuvwxyz-" DIGITS)] || strlen(text) > 32)
			text = "unknown";
	} else {
		text[length] = '\0';
	}
	java_chain_add(imported, lines, text, kind,
		       kind == FRAME_KERNEL ? profile_add_module(&imported->profile, "[kernel]", "")
					    : 0);
}

/* Parses the line's last number, and cuts it from the line. */
static bool take_count(struct lines *lines, char *line, const char *expected, uint64_t *count)
{
	char *field = line + (last_field(line) - line), *end = field;

	if (field == line || !parse_weight(field, count)) {
		lines_fail(lines, "%s, and this one ends in '%.40s'", expected, field);
		return false;
	}
	while (end[-1] == ' ' || end[-1] == '\t')
		end--;
	*end = '\0';
	return true;
}

static bool take_weight(struct lines *lines, char *line, enum folded_column column,
			uint64_t *weight)
{
	static const char two[] = "with --column, a line ends in two whole numbers";
	uint64_t before, after;

	if (column != COLUMN_BEFORE && column != COLUMN_AFTER)
		return take_count(lines, line, "a folded line ends in a space and a whole number",
				  weight);
	if (!take_count(lines, line, two, &after) || !take_count(lines, line, two, &before))
		return false;
	*weight = column == COLUMN_BEFORE ? before : after;
	return true;
}

static void add_stack(struct lines *lines, char *line, uint64_t weight, uint32_t event,
		      struct imported *imported)
{
	struct sample_sum sum = { .weight = weight };

	if (!sum.weight)
		return;
	sum.samples = streq(imported->events.at[event].unit, UNIT_OF_TIME)
			      ? MAX(sum.weight / USUAL_PERIOD +
					    (sum.weight % USUAL_PERIOD > USUAL_PERIOD / 2),
				    1)
			      : sum.weight;
	for (char *rest = line, *frame; (frame = strsep(&rest, ";"));)
		add_frame(imported, lines, frame);
	imported_add_sample(imported, lines,
			    (struct imported_key){ .event = event,
						   .task = profile_intern(&imported->profile.tasks,
									  (struct task){}) },
			    sum);
}

void folded_parse(struct lines *lines, char *line, const char *event, enum folded_column column,
		  struct imported *imported)
{
	uint32_t number = imported_event(imported, lines, event ?: UNIT_OF_SAMPLES,
					 event ? unit_of_event(event) : UNIT_OF_SAMPLES);
	size_t count = 0, with_two_numbers = 0;

	for (uint64_t weight; line; line = lines_next(lines)) {
		line += strspn(line, " \t");
		if (line_says_nothing(line) || !take_weight(lines, line, column, &weight))
			continue;
		count++;
		with_two_numbers += folded_has_weight(line);
		add_stack(lines, line, weight, number, imported);
	}
	/* Some names end in a number, such as "worker 2", but rarely most of those in a file. */
	if (column == COLUMN_UNSTATED && with_two_numbers > count / 2)
		lines_fail(
			lines,
			"%zu of the %zu lines up to here end in two numbers, as in a differential "
			"file. Choose a count with --column before or --column after. If the "
			"first number is part of a name, give --column only",
			with_two_numbers, count);
}
