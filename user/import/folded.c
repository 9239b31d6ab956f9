#include "import/folded.h"

#include "base/clock.h"
#include "base/text.h"

#define DIGITS "0123456789"
/* Folded time does not say how many samples it rests on. This is one at 99 Hz. */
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

	if (!imported->frames.len ||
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
	imported_add_frame(
		imported, lines, text, kind,
		kind == FRAME_KERNEL ? profile_add_module(&imported->profile, "[kernel]", "") : 0);
}

static void parse_line(struct lines *lines, char *line, uint32_t event, struct imported *imported)
{
	char *field = line + (last_field(line) - line), *end = field;
	struct sample_sum sum;

	if (field == line || !parse_weight(field, &sum.weight)) {
		lines_fail(lines,
			   "a folded line ends in a space and a whole number, and this one ends "
			   "in '%.40s'",
			   field);
		return;
	}
	while (end[-1] == ' ' || end[-1] == '\t')
		end--;
	*end = '\0';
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

void folded_parse(struct lines *lines, char *line, const char *event, struct imported *imported)
{
	uint32_t number = imported_event(imported, lines, event ?: UNIT_OF_SAMPLES,
					 event ? unit_of_event(event) : UNIT_OF_SAMPLES);

	for (; line; line = lines_next(lines))
		if (!line_says_nothing(line))
			parse_line(lines, line + strspn(line, " \t"), number, imported);
}
