/* Turns readings of the kernel's files into points. A total becomes its growth. */
#pragma once

#include "base/io.h"
#include "model/vitals.h"

struct meter_totals {
	struct dict keys;
	u64_vec values;
};

struct meter {
	const char *root; /* goes before each path; "" but in tests */
	struct vitals *out;
	struct time_span span; /* since the last reading; of no length at the first */
	struct meter_totals last, current;
};

typedef void gauge(struct meter *meter);

/* Makes one reading. What is missing from it is forgotten. */
void meter_read(struct meter *meter, gauge *read, struct time_span span);
void meter_free(struct meter *meter);

/* A total that went down was reset, and gives no point. */
void meter_count(struct meter *meter, enum vital vital, uint64_t total, const char *subject, ...)
	PRINTF_LIKE(4);

/* A total that is never reset, but may dip for a moment. */
void meter_steady_count(struct meter *meter, enum vital vital, uint64_t total, const char *subject);

void meter_level(struct meter *meter, enum vital vital, uint64_t value, const char *subject, ...)
	PRINTF_LIKE(4);

/* The number in a folder's file. */
bool read_uint(const char *folder, const char *file, uint64_t *value);

/* The number after `key` and a space, at the start of a line. The text may be NULL. */
bool find_field(const char *text, const char *key, uint64_t *value);
