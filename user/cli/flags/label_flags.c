#include "cli/flags/label_flags.h"

#include <jansson.h>

#include "base/io.h"
#include "base/text.h"
#include "base/typed.h"

#define KEY_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./"

/* Selections point into these for as long as the command runs. */
static name_vec kept_labels;

static const char *skip(const char *text, const char *bytes)
{
	return text + strspn(text, bytes);
}

/* Returns whether a comma or a space comes next, and then another KEY=. */
static bool is_before_label(const char *text)
{
	const char *key = skip(text, ", "), *end = typed_skip_quoted(key) ?: skip(key, KEY_LETTERS);

	return key > text && end > key && *skip(end, " ") == '=';
}

static char *tidy_part(const char *start, const char *end)
{
	autofree char *part = must_asprintf("%.*s", (int)(end - start), start);

	return typed_tidy(part);
}

/* Adds each label as plain KEY=VALUE. Returns NULL, or what the text should have been. */
static const char *split_labels(const char *typed, name_vec *labels)
{
	autofree char *text = typed_tidy(typed);
	const char *rest = text;

	/* Prometheus and Grafana put braces around a list of labels. */
	if (*text == '{' && ends_with(text, "}")) {
		text[strlen(text) - 1] = '\0';
		rest++;
	}
	do {
		const char *sign = strchrnul(rest, '=');
		autofree char *key = tidy_part(rest, sign);

		if (!*sign || !*key || ends_with(key, "!"))
			return "KEY=VALUE";

		const char *start = skip(sign + 1 + (sign[1] == '='), " ");
		const char *end = typed_skip_quoted(start);

		if (typed_quote_length(key) || (!end && typed_quote_length(start)))
			return "KEY=VALUE: its quote is not closed";
		for (end = end ?: start; *end && !is_before_label(end);)
			end = typed_skip_quoted(end) ?: end + 1;

		autofree char *value = tidy_part(start, end);

		vec_push(labels, must_asprintf("%s=%s", key, value));
		rest = skip(end, ", ");
	} while (*rest);
	return NULL;
}

const char *flag_new_label(const char *value, void *target)
{
	CLEANUP(name_vec_free) name_vec labels = {};
	const char *expected = split_labels(value, &labels);

	vec_each(label, &labels) {
		size_t key_length = strcspn(*label, "=");
		autofree char *key = must_asprintf("%.*s", (int)key_length, *label);

		if (json_object_set_new(target, key, json_string(*label + key_length + 1)))
			return "KEY=VALUE, in UTF-8";
	}
	return expected;
}

const char *flag_wanted_label(const char *value, void *target)
{
	size_t first = kept_labels.len;
	const char *expected = split_labels(value, &kept_labels);

	for (size_t i = first; i < kept_labels.len; i++)
		vec_push((string_vec *)target, kept_labels.at[i]);
	return expected;
}
