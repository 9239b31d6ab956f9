#include "analysis/core/function_id.h"

#include "base/text.h"

bool function_id_parse(const char *text, struct function_id *id)
{
	const char *first = strchr(text, ';'), *last = strrchr(text, ';');

	for (enum frame_kind kind = 0; first && kind < FRAME_KIND_COUNT; kind++) {
		const char *word = frame_kind_word(kind);

		if (!starts_with(text, word) || text + strlen(word) != first)
			continue;
		*id = first == last
			      ? (struct function_id){ kind, .name = last + 1 }
			      : (struct function_id){ kind, first + 1, last - first - 1, last + 1 };
		return true;
	}
	return false;
}

bool function_id_has_dso(const char *text)
{
	struct function_id id;

	return function_id_parse(text, &id) && id.dso;
}

char *function_id_text(enum frame_kind kind, const char *dso, const char *name)
{
	return must_asprintf("%s;%s;%s", frame_kind_word(kind), dso, name);
}
