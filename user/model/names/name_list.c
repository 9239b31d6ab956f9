#include "model/names/name_list.h"

#include "base/text.h"

static bool word_matches(const char *word, size_t length, const char *name)
{
	bool has_any_start = *word == '*', has_any_end = word[length - 1] == '*';

	if (length == 1 && has_any_start)
		return true;
	word += has_any_start;
	length -= has_any_start + has_any_end;
	for (const char *at = name; *at && (has_any_start || at == name); at++)
		if (*at == *word && !strncmp(at, word, length) &&
		    (has_any_end || !at[length] || at[length] == '.' ||
		     starts_with(at + length, "_[") || starts_with(at + length, " (")))
			return true;
	return false;
}

bool name_list_has(const char *list, const char *name)
{
	for (size_t length; list && (length = strcspn(list, " "));) {
		if (word_matches(list, length, name))
			return true;
		list += length + strspn(list + length, " ");
	}
	return false;
}
