/*
 * Vitals in memory. A series is one vital of one subject, such as cpu.steal of CPU 3, and a point
 * is its value during a span of time. All strings have been escaped, so they are safe to show.
 *
 * A struct vitals of all zeroes is an empty set.
 */
#pragma once

#include "base/dict.h"
#include "model/metadata.h"
#include "model/vital_names.h"

/* The name and the subject are numbers of strings in the same set of vitals. */
struct series {
	uint32_t name, subject;
	uint32_t kind;
};

struct point {
	uint32_t series;
	struct time_span span; /* in whole milliseconds */
	uint64_t value;	       /* in a series of text, the number of a string */
	uint32_t range;	       /* 0, or one more than an index into `ranges` */
};

/* A point in a block may sum up a level that changed. Its own value is then the last one. */
struct level_range {
	uint64_t least, most;
	double mean;
};

struct vitals {
	struct dict strings, series;
	VEC(struct point) points;
	VEC(struct level_range) ranges;
};

void vitals_free(struct vitals *vitals);

/* These two escape the text, and return the number of the new or the existing entry. */
uint32_t vitals_add_string(struct vitals *vitals, const char *text);
uint32_t vitals_add_series(struct vitals *vitals, const char *name, const char *subject,
			   enum vital_kind kind);

/* These two add a point. Its span is rounded down to milliseconds, and an empty one is ignored. */
void vitals_add(struct vitals *vitals, enum vital vital, const char *subject, struct time_span span,
		uint64_t value);
void vitals_add_text(struct vitals *vitals, enum vital vital, const char *subject,
		     struct time_span span, const char *text);

/*
 * Returns the share of a count that falls in `part`, which must lie within the point's span. The
 * shares of adjacent parts add up to exactly the whole count.
 */
uint64_t point_count_in(const struct point *point, struct time_span part);

/* Copies the points to `to`, clipped to the span. A count is reduced in proportion to its time. */
void vitals_copy_part(struct vitals *to, const struct vitals *from, struct time_span span);

static inline const char *vitals_string(const struct vitals *vitals, uint32_t number)
{
	return dict_key(&vitals->strings, number);
}

static inline const struct series *vitals_series(const struct vitals *vitals, uint32_t number)
{
	return dict_key(&vitals->series, number);
}

static inline struct level_range vitals_range(const struct vitals *vitals,
					      const struct point *point)
{
	return point->range
		       ? vitals->ranges.at[point->range - 1]
		       : (struct level_range){ point->value, point->value, (double)point->value };
}

/* Returns the enum vital of each series, by the series' number. The caller frees the vector. */
u32_vec vitals_identify(const struct vitals *vitals);
