/*
 * Turns readings of the kernel's files into points of vitals. A level is stored as it is. A running
 * total is stored as its growth since the last reading, so a meter remembers the totals.
 */
#pragma once

#include "base/io.h"
#include "model/vitals.h"

struct meter_totals {
	struct dict keys;
	u64_vec values;
};

/* The caller sets `root` and `out`, and leaves the rest zero. */
struct meter {
	const char *root; /* goes before each path, and is mostly "" */
	struct vitals *out;
	struct time_span span; /* since the last reading, and empty at the first */
	struct meter_totals last, current;
};

/* A gauge reads some files, and passes each figure to one of the three calls below. */
typedef void gauge(struct meter *meter);

/* Makes one reading with the gauge. Totals that it no longer reports are forgotten. */
void meter_read(struct meter *meter, gauge *read, struct time_span span);
void meter_free(struct meter *meter);

/* Reports a total. One that is new, or that went down because it was reset, gives no point. */
void meter_count(struct meter *meter, enum vital vital, uint64_t total, const char *subject, ...)
	PRINTF_LIKE(4);

/* Reports a total that is never reset but may dip for a moment. A dip counts as no growth. */
void meter_steady_count(struct meter *meter, enum vital vital, uint64_t total, const char *subject);

/* Reports a level. */
void meter_level(struct meter *meter, enum vital vital, uint64_t value, const char *subject, ...)
	PRINTF_LIKE(4);

/* Reads a file that holds one number. Returns false if it is missing or holds something else. */
bool read_uint(const char *folder, const char *file, uint64_t *value);

/*
 * Finds the number in a line "KEY NUMBER". Returns false if there is none, or if the text is NULL.
 */
bool find_field(const char *text, const char *key, uint64_t *value);
