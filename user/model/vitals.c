#include "model/vitals.h"

#include "base/clock.h"
#include "base/text.h"

void vitals_free(struct vitals *vitals)
{
	dict_free(&vitals->strings);
	dict_free(&vitals->series);
	vec_free(&vitals->points);
	vec_free(&vitals->ranges);
}

uint32_t vitals_add_string(struct vitals *vitals, const char *text)
{
	char safe[PATH_MAX];

	return dict_add(&vitals->strings, safe,
			text_escape(safe, sizeof(safe), text, strlen(text)));
}

uint32_t vitals_add_series(struct vitals *vitals, const char *name, const char *subject,
			   enum vital_kind kind)
{
	struct series series = { .name = vitals_add_string(vitals, name), .kind = kind };

	series.subject = vitals_add_string(vitals, subject);
	return dict_add(&vitals->series, &series, sizeof(series));
}

void vitals_add(struct vitals *vitals, enum vital vital, const char *subject, struct time_span span,
		uint64_t value)
{
	const struct vital_family *family = &vital_families[vital];

	span.start -= span.start % MILLISECOND;
	span.end -= span.end % MILLISECOND;
	if (span.start < span.end)
		vec_push(&vitals->points, (struct point){ vitals_add_series(vitals, family->name,
									    subject, family->kind),
							  span, value });
}

void vitals_add_text(struct vitals *vitals, enum vital vital, const char *subject,
		     struct time_span span, const char *text)
{
	vitals_add(vitals, vital, subject, span, vitals_add_string(vitals, text));
}

static uint64_t count_until(const struct point *point, int64_t time)
{
	return (unsigned __int128)point->value * (time - point->span.start) /
	       span_length(point->span);
}

uint64_t point_count_in(const struct point *point, struct time_span part)
{
	return count_until(point, part.end) - count_until(point, part.start);
}

void vitals_copy_part(struct vitals *to, const struct vitals *from, struct time_span span)
{
	autovec u32_vec copies = {}; /* each series' number in `to`, plus one */

	vec_each(point, &from->points) {
		const struct series *series = vitals_series(from, point->series);
		struct point part = { .span = span_overlap(point->span, span),
				      .value = point->value };
		uint32_t *copy = vec_grow_to(&copies, point->series);

		if (!span_length(part.span))
			continue;
		if (!*copy)
			*copy = 1 + vitals_add_series(to, vitals_string(from, series->name),
						      vitals_string(from, series->subject),
						      series->kind);
		part.series = *copy - 1;
		if (series->kind == VITAL_IS_COUNT)
			part.value = point_count_in(point, part.span);
		else if (series->kind == VITAL_IS_TEXT)
			part.value = vitals_add_string(to, vitals_string(from, point->value));
		vec_push(&to->points, part);
	}
}

u32_vec vitals_identify(const struct vitals *vitals)
{
	autovec u32_vec of_name = {}; /* each name's vital plus one, or 0 until looked up */
	u32_vec of_series = {};

	for (uint32_t number = 0; number < dict_count(&vitals->series); number++) {
		const struct series *series = vitals_series(vitals, number);
		uint32_t *known = vec_grow_to(&of_name, series->name);

		if (!*known)
			*known = 1 + vital_find(vitals_string(vitals, series->name));

		enum vital vital = *known - 1;

		vec_push(&of_series,
			 vital_families[vital].kind == series->kind ? vital : VITAL_UNKNOWN);
	}
	return of_series;
}
