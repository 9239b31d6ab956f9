#include "record/vitals/meter.h"

#include <ctype.h>
#include <stdarg.h>

#include "base/text.h"

#define SUBJECT_SIZE 256

static void free_totals(struct meter_totals *totals)
{
	dict_free(&totals->keys);
	vec_free(&totals->values);
}

void meter_read(struct meter *meter, gauge *read, struct time_span span)
{
	meter->span = span;
	read(meter);
	free_totals(&meter->last);
	meter->last = meter->current;
	meter->current = (struct meter_totals){};
}

void meter_free(struct meter *meter)
{
	free_totals(&meter->last);
}

static void add_count(struct meter *meter, enum vital vital, uint64_t total, const char *subject,
		      bool may_dip)
{
	char key[SUBJECT_SIZE + 8];
	size_t size = snprintf(key, sizeof(key), "%d %.*s", vital, SUBJECT_SIZE, subject);
	uint32_t known = dict_find(&meter->last.keys, key, size);

	if (known != DICT_MISSING) {
		uint64_t last = meter->last.values.at[known];

		total = may_dip ? MAX(total, last) : total;
		if (total >= last)
			vitals_add(meter->out, vital, subject, meter->span, total - last);
	}
	*vec_grow_to(&meter->current.values, dict_add(&meter->current.keys, key, size)) = total;
}

#define FORMAT_INTO(text, format)                            \
	do {                                                 \
		va_list args;                                \
		va_start(args, format);                      \
		vsnprintf(text, sizeof(text), format, args); \
		va_end(args);                                \
	} while (0)

void meter_count(struct meter *meter, enum vital vital, uint64_t total, const char *subject, ...)
{
	char text[SUBJECT_SIZE];

	FORMAT_INTO(text, subject);
	add_count(meter, vital, total, text, false);
}

void meter_steady_count(struct meter *meter, enum vital vital, uint64_t total, const char *subject)
{
	add_count(meter, vital, total, subject, true);
}

void meter_level(struct meter *meter, enum vital vital, uint64_t value, const char *subject, ...)
{
	char text[SUBJECT_SIZE];

	FORMAT_INTO(text, subject);
	vitals_add(meter->out, vital, text, meter->span, value);
}

bool read_uint(const char *folder, const char *file, uint64_t *value)
{
	autofree char *text = read_text("%s/%s", folder, file);

	return text && text_to_uint(text, UINT64_MAX, value);
}

bool find_field(const char *text, const char *key, uint64_t *value)
{
	size_t length = strlen(key);

	for (const char *at = text; at && (at = strstr(at, key)); at += length) {
		if ((at == text || at[-1] == '\n') && at[length] == ' ' &&
		    isdigit((unsigned char)at[length + 1])) {
			*value = strtoull(at + length, NULL, 10);
			return true;
		}
	}
	return false;
}
