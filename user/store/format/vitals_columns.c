#include "store/format/vitals_columns.h"

#include <math.h>

#include "base/clock.h"

/* Sorts series of the same name together, since similar values compress better that way. */
static int compare_points(const void *a, const void *b, void *vitals)
{
	const struct point *left = a, *right = b;

	return COMPARE(vitals_series(vitals, left->series)->name,
		       vitals_series(vitals, right->series)->name)
		       ?: COMPARE(left->series, right->series) ?: COMPARE(left->span.start, right->span.start);
}

static void sort_and_join(struct vitals *vitals)
{
	size_t kept = 0;

	vec_sort(&vitals->points, compare_points, vitals);
	vec_each(point, &vitals->points) {
		struct point *last = kept ? &vitals->points.at[kept - 1] : NULL;

		if (last && last->series == point->series && last->span.end == point->span.start &&
		    last->value == point->value && !last->range && !point->range &&
		    (!point->value || vitals_series(vitals, point->series)->kind != VITAL_IS_COUNT))
			last->span.end = point->span.end;
		else
			vitals->points.at[kept++] = *point;
	}
	vitals->points.len = kept;
}

static uint64_t common_divisor(uint64_t a, uint64_t b)
{
	return b ? common_divisor(b, a % b) : a;
}

static void encode_range(const struct vitals *vitals, const struct point *point, struct buf *out)
{
	struct level_range range = vitals_range(vitals, point);

	buf_add_uleb(out, range.most - range.least);
	if (range.most == range.least)
		return;
	buf_add_uleb(out, point->value - range.least);
	buf_add(out, &range.mean, sizeof(range.mean));
}

static void decode_range(struct cursor *from, struct vitals *vitals)
{
	struct point *point = &vec_last(&vitals->points);
	uint64_t width = cursor_uleb(from);

	if (!width)
		return;

	struct level_range range = { point->value - cursor_uleb(from) };
	uint64_t mean = cursor_uint(from, sizeof(mean));

	range.most = range.least + width;
	memcpy(&range.mean, &mean, sizeof(mean));
	if (!isfinite(range.mean))
		cursor_fail(from);
	vec_push(&vitals->ranges, range);
	point->range = vitals->ranges.len;
}

static void encode_series(int64_t start, const struct vitals *vitals, const struct point *first,
			  const struct point *end, struct buf *columns)
{
	const struct series *series = vitals_series(vitals, first->series);
	uint64_t scale = 0, last_value = 0;
	int64_t last_end = start;

	for (const struct point *point = first; point < end; point++)
		scale = common_divisor(point->value, scale);
	scale = scale && series->kind != VITAL_IS_TEXT ? scale : 1;
	buf_add_uleb(&columns[VITALS_SERIES_NAME], series->name);
	buf_add_uleb(&columns[VITALS_SERIES_SUBJECT], series->subject);
	buf_add_uleb(&columns[VITALS_SERIES_KIND], series->kind);
	buf_add_uleb(&columns[VITALS_SERIES_SCALE], scale);
	buf_add_uleb(&columns[VITALS_SERIES_POINTS], end - first);

	for (const struct point *point = first; point < end; point++) {
		uint64_t value = point->value / scale;

		buf_add_sleb(&columns[VITALS_POINT_GAP],
			     (point->span.start - last_end) / MILLISECOND);
		buf_add_uleb(&columns[VITALS_POINT_LENGTH], span_length(point->span) / MILLISECOND);
		buf_add_sleb(&columns[VITALS_POINT_VALUE], (int64_t)(value - last_value));
		last_value = series->kind == VITAL_IS_LEVEL ? value : 0;
		last_end = point->span.end;
		if (vitals->ranges.len && series->kind == VITAL_IS_LEVEL)
			encode_range(vitals, point, &columns[VITALS_POINT_RANGE]);
	}
}

void vitals_encode(int64_t start, struct vitals *vitals, struct buf columns[COLUMN_COUNT])
{
	sort_and_join(vitals);
	for (uint32_t string = 0; string < dict_count(&vitals->strings); string++)
		buf_add(&columns[VITALS_STRINGS], vitals_string(vitals, string),
			dict_key_size(&vitals->strings, string) + 1);

	const struct point *first = vitals->points.at;

	vec_each(point, &vitals->points) {
		if (point != &vec_last(&vitals->points) && point[1].series == point->series)
			continue;
		encode_series(start, vitals, first, point + 1, columns);
		first = point + 1;
	}
}

struct stored_string {
	const char *text;
	uint32_t copy; /* its number in the vitals plus one, once it is needed */
};

typedef VEC(struct stored_string) stored_strings;

static uint32_t copy_string(struct stored_string *string, struct vitals *vitals)
{
	string->copy = string->copy ?: 1 + vitals_add_string(vitals, string->text);
	return string->copy - 1;
}

static bool decode_series(struct time_span within, struct cursor *columns,
			  const stored_strings *strings, const struct subject_filter *filter,
			  struct vitals *vitals)
{
	uint64_t name = cursor_uleb(&columns[VITALS_SERIES_NAME]);
	uint64_t subject = cursor_uleb(&columns[VITALS_SERIES_SUBJECT]);
	uint64_t kind = cursor_uleb(&columns[VITALS_SERIES_KIND]);
	uint64_t scale = cursor_uleb(&columns[VITALS_SERIES_SCALE]);
	uint64_t count = cursor_uleb(&columns[VITALS_SERIES_POINTS]);
	uint64_t milliseconds = span_length(within) / MILLISECOND;
	bool has_ranges = span_length(within) > MINUTE && columns[VITALS_POINT_RANGE].left;

	if (name >= strings->len || subject >= strings->len || kind >= VITAL_KIND_COUNT ||
	    count > columns[VITALS_POINT_GAP].left)
		return false;

	bool is_wanted = !filter || filter->wants(filter->context, strings->at[subject].text);
	size_t points_before = vitals->points.len, ranges_before = vitals->ranges.len;
	struct series series = { .kind = kind };

	series.name = is_wanted ? copy_string(&strings->at[name], vitals) : 0;
	series.subject = is_wanted ? copy_string(&strings->at[subject], vitals) : 0;

	uint32_t number = is_wanted ? dict_add(&vitals->series, &series, sizeof(series)) : 0;

	for (uint64_t end = 0, value = 0; count--;) {
		uint64_t start = end + cursor_sleb(&columns[VITALS_POINT_GAP]);

		end = start + cursor_uleb(&columns[VITALS_POINT_LENGTH]);
		value = (kind == VITAL_IS_LEVEL ? value : 0) +
			cursor_sleb(&columns[VITALS_POINT_VALUE]);
		if (start >= end || end > milliseconds ||
		    (kind == VITAL_IS_TEXT && value >= strings->len))
			return false;
		vec_push(&vitals->points,
			 (struct point){ number,
					 { within.start + (int64_t)start * MILLISECOND,
					   within.start + (int64_t)end * MILLISECOND },
					 kind == VITAL_IS_TEXT && is_wanted
						 ? copy_string(&strings->at[value], vitals)
						 : value * scale });
		if (has_ranges && kind == VITAL_IS_LEVEL)
			decode_range(&columns[VITALS_POINT_RANGE], vitals);
	}
	if (!is_wanted) {
		vitals->points.len = points_before;
		vitals->ranges.len = ranges_before;
	}
	return !columns[VITALS_POINT_RANGE].failed;
}

bool vitals_decode(struct time_span within, struct cursor columns[COLUMN_COUNT],
		   const struct subject_filter *filter, struct vitals *vitals)
{
	size_t points_before = vitals->points.len;
	autovec stored_strings strings = {};
	bool is_whole = true;

	while (columns[VITALS_STRINGS].left)
		vec_push(&strings,
			 (struct stored_string){ cursor_string(&columns[VITALS_STRINGS]) });
	while (columns[VITALS_SERIES_NAME].left && is_whole)
		is_whole = decode_series(within, columns, &strings, filter, vitals);
	for (int column = VITALS_STRINGS; column <= VITALS_POINT_VALUE; column++)
		is_whole &= !columns[column].failed && !columns[column].left;
	if (!is_whole)
		vitals->points.len = points_before;
	return is_whole;
}
