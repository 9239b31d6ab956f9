#include "analysis/stacks/search.h"

struct amount search_stacks(const struct totals *totals, bool joins_unnamed, const char *text)
{
	CLEANUP(function_table_free)
	struct function_table functions = { &totals->profile, .joins_unnamed = joins_unnamed };
	autovec VEC(bool) has_text = {};
	struct amount found = {};

	for (uint32_t place = 0; place < totals->by_place.len; place++) {
		struct stack stack = totals_stack(totals, place);
		bool is_found = false;

		for (size_t depth = 0; depth < stack.depth && !is_found; depth++) {
			uint32_t function = function_of(&functions, stack, depth);
			uint32_t name = function_at(&functions, function)->name;

			if (function == has_text.len)
				vec_push(&has_text,
					 strcasestr(function_string(&functions, name), text));
			is_found = *vec_grow_to(&has_text, function);
		}
		if (is_found)
			amount_add(&found, totals->by_place.at[place]);
	}
	return found;
}
