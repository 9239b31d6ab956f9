/*
 * What was measured beside the samples: series of points, each over a span of
 * time. All strings are safe to show. All zeroes is an empty set.
 */
#pragma once

#include "base/dict.h"
#include "model/metadata.h"
#include "model/vital_names.h"

/* The name and the subject are strings of the set's own. */
struct series {
	uint32_t name, subject;
	uint32_t kind;
};

struct point {
	uint32_t series;
	struct time_span span; /* in whole milliseconds */
	uint64_t value;	       /* a string's number, in a series of text */
};

struct vitals {
	struct dict strings, series;
	VEC(struct point) points;
};

void vitals_free(struct vitals *vitals);

/* These escape the text. */
uint32_t vitals_add_string(struct vitals *vitals, const char *text);
uint32_t vitals_add_series(struct vitals *vitals, const char *name, const char *subject,
			   enum vital_kind kind);

void vitals_add(struct vitals *vitals, enum vital vital, const char *subject, struct time_span span,
		uint64_t value);
void vitals_add_text(struct vitals *vitals, enum vital vital, const char *subject,
		     struct time_span span, const char *text);

/* A count's share of a part of its span. The parts add up to the whole. */
uint64_t point_count_in(const struct point *point, struct time_span part);

/* Adds the part of each point that lies in the span. A count is shared out by time. */
void vitals_copy_part(struct vitals *to, const struct vitals *from, struct time_span span);

static inline const char *vitals_string(const struct vitals *vitals, uint32_t number)
{
	return dict_key(&vitals->strings, number);
}

static inline const struct series *vitals_series(const struct vitals *vitals, uint32_t number)
{
	return dict_key(&vitals->series, number);
}

/* For each series, its vital, or VITAL_UNKNOWN. */
u32_vec vitals_identify(const struct vitals *vitals);
