#include "analysis/stacks/search.h"

#include <wchar.h>
#include <wctype.h>

/* The way through upper case also joins letters with two small forms. NULL means bad UTF-8. */
static wchar_t *fold_case(const char *text)
{
	size_t size = strlen(text) + 1;
	wchar_t *folded = must_calloc(size, sizeof(wchar_t));

	if (mbstowcs(folded, text, size) >= size) {
		free(folded);
		return NULL;
	}
	for (wchar_t *character = folded; *character; character++)
		*character = (wchar_t)towlower(towupper(*character));
	return folded;
}

static bool has_in_name(const struct function_table *table, uint32_t number, const wchar_t *folded)
{
	const struct function *function = function_at(table, number);
	autofree wchar_t *name = fold_case(function_string(table, function->name));

	return function->kind != FRAME_THREAD && name && folded && wcsstr(name, folded);
}

struct amount search_stacks(const struct totals *totals, bool joins_unnamed, const char *text)
{
	struct function_id id = {};
	bool is_id = function_id_parse(text, &id);
	CLEANUP(function_table_free)
	struct function_table functions = { &totals->profile, id.dso, joins_unnamed && !id.dso };
	autofree wchar_t *folded = fold_case(text);
	autovec VEC(bool) is_wanted = {};
	struct amount found = {};

	for (uint32_t place = 0; place < totals->by_place.len; place++) {
		struct stack stack = totals_stack(totals, place);
		bool is_found = false;

		for (size_t depth = 0; depth < stack.depth && !is_found; depth++) {
			uint32_t function = function_of(&functions, stack, depth);

			if (function == is_wanted.len)
				vec_push(&is_wanted,
					 is_id ? function_is_called(&functions, function, text)
					       : has_in_name(&functions, function, folded));
			is_found = *vec_grow_to(&is_wanted, function);
		}
		if (is_found)
			amount_add(&found, totals->by_place.at[place]);
	}
	return found;
}
