#include "symbolizer/elf/folding.h"

#include "base/text.h"

#define MAX_SHOWN_NAMES 8
#define MAX_SHOWN_LENGTH 400
/* Comparing more functions at one address with each other would only refine their count. */
#define MAX_COMPARED 64

/* The functions that start at one address. */
struct group {
	const struct function *at;
	size_t len;
};

struct judge {
	const struct folding *folding;
	struct builder *builder;
	struct group listed, described;
	bool lacks_some_dwarf;
};

typedef bool function_test(const struct judge *judge, const struct function *function);

void folding_free(struct folding *folding)
{
	free(folding->symbols.at);
	vec_free(&folding->listed);
	vec_free(&folding->described);
	dict_free(&folding->codeless);
}

uint32_t folding_keep_symbol(struct folding *folding, const char *symbol)
{
	uint32_t offset = folding->symbols.len;

	buf_add(&folding->symbols, symbol, strnlen(symbol, MAX_SYMBOL_LENGTH));
	buf_add_char(&folding->symbols, '\0');
	return offset;
}

static const char *symbol_of(const struct judge *judge, const struct function *function)
{
	return judge->folding->symbols.at + function->symbol;
}

static const char *name_of(const struct judge *judge, const struct function *function)
{
	return judge->builder->strings.keys.at + function->name;
}

/* Returns a symbol's length without its version, or a compiler's suffix such as `.cold`. */
static size_t stem_length(const char *symbol)
{
	return strcspn(symbol, ".@");
}

static bool have_same_stem(const char *a, const char *b)
{
	return stem_length(a) == stem_length(b) && !memcmp(a, b, stem_length(a));
}

/*
 * Returns whether the symbol is mangled, which suggests that it is no alias. `operator new` and
 * `operator delete` do not count, because allocators make them aliases, as they do `malloc`.
 */
static bool is_mangled(const struct judge *judge, const struct function *function)
{
	const char *symbol = symbol_of(judge, function), *name = name_of(judge, function);

	return *symbol == '_' && !have_same_stem(symbol, name) &&
	       !starts_with(name, "operator new") && !starts_with(name, "operator delete");
}

/* One constructor has the symbols ...C1... and ...C2..., and one destructor D1 and D2. */
static bool are_variants(const char *a, const char *b)
{
	size_t same = 0;

	while (a[same] && a[same] == b[same])
		same++;
	return same && a[same] && b[same] && strchr("CD", a[same - 1]) &&
	       have_same_stem(a + same + 1, b + same + 1);
}

static bool are_one_function(const struct judge *judge, const struct function *a,
			     const struct function *b)
{
	const char *first = symbol_of(judge, a), *second = symbol_of(judge, b);

	/* These are static functions from two files, even if they have the same name. */
	if (a->line != b->line || (a->is_local && b->is_local && streq(first, second)))
		return false;
	if (!is_mangled(judge, a) && !is_mangled(judge, b) && !a->line)
		return have_same_stem(first + strspn(first, "_"), second + strspn(second, "_"));
	/* Rust's newer symbols differ by the crate that made the copy. */
	return a->name == b->name && (have_same_stem(first, second) || starts_with(first, "_R") ||
				      are_variants(first, second));
}

/* Without DWARF, a name counts as a function of its own unless it looks like an alias. */
static bool seems_defined(const struct judge *judge, const struct function *function)
{
	const char *symbol = symbol_of(judge, function);

	return is_mangled(judge, function) ||
	       ((function->is_local || judge->folding->linker_can_fold) && !function->is_weak &&
		!starts_with(symbol, "__") && !starts_with(symbol, "_IO_"));
}

/* Tells a function from an alias, which has no definition in DWARF. */
static bool is_defined(const struct judge *judge, const struct function *function)
{
	const char *symbol = symbol_of(judge, function);

	if (!judge->described.len || is_mangled(judge, function))
		return seems_defined(judge, function);
	vec_each(entry, &judge->described)
		if (!entry->is_assembly && have_same_stem(symbol, symbol_of(judge, entry)))
			return true;
	if (!strchr(symbol, '@') &&
	    dict_find(&judge->folding->codeless, symbol, stem_length(symbol)) != DICT_MISSING)
		return true;
	return judge->folding->linker_can_fold && judge->lacks_some_dwarf &&
	       seems_defined(judge, function);
}

/* An assembler describes each alias as a function. */
static bool is_compiled(const struct judge *judge, const struct function *function)
{
	return !function->is_assembly;
}

static function_vec distinct_functions(const struct judge *judge, struct group group,
				       function_test *counts)
{
	function_vec distinct = {};

	for (size_t i = 0; group.len > 1 && i < group.len; i++) {
		bool is_new = counts(judge, &group.at[i]);

		for (size_t j = 0; is_new && j < MIN(distinct.len, MAX_COMPARED); j++)
			is_new = !are_one_function(judge, &group.at[i], &distinct.at[j]);
		if (is_new)
			vec_push(&distinct, group.at[i]);
	}
	return distinct;
}

static int compare_names(const void *a, const void *b, void *judge)
{
	return strcmp(name_of(judge, a), name_of(judge, b));
}

static uint32_t joined_name(const struct judge *judge, function_vec *functions)
{
	autobuf struct buf text = {};
	size_t shown = 0, hidden = 0;

	vec_sort(functions, compare_names, judge);
	if (functions->at[0].name == vec_last(functions).name)
		return functions->at[0].name;
	vec_each(function, functions) {
		if (function > functions->at && function->name == function[-1].name)
			continue;
		if (shown == MAX_SHOWN_NAMES || text.len > MAX_SHOWN_LENGTH + strlen(" | "))
			hidden++;
		else
			buf_printf(&text, "%s%.*s", shown++ ? " | " : "", MAX_SHOWN_LENGTH,
				   name_of(judge, function));
	}
	if (hidden)
		buf_printf(&text, " | %zu more", hidden);
	return builder_string(judge->builder, text.at);
}

static void judge_address(const struct judge *judge)
{
	autovec function_vec guessed = distinct_functions(judge, judge->listed, seems_defined);
	autovec function_vec listed = distinct_functions(judge, judge->listed, is_defined);
	autovec function_vec described = distinct_functions(judge, judge->described, is_compiled);
	/* gold drops the symbols of static functions that it folds. */
	function_vec *sharers = described.len > listed.len ? &described : &listed;
	struct builder *builder = judge->builder;

	if (sharers->len < 2 && guessed.len < 2)
		return;

	const struct function *code = judge->listed.len ? judge->listed.at : judge->described.at;

	claims_add(&builder->shared_claims, code->start, code->end, 0, 0);
	if (sharers->len < 2)
		return;
	claims_add(&builder->symbols, code->start, code->end, joined_name(judge, sharers),
		   RANK_FOLDED);
	if (builder->line_claims.len) {
		claims_add(&builder->line_claims, code->start, code->end, INDEX_NONE, UINT32_MAX);
		claims_add(&builder->inline_claims, code->start, code->end, INDEX_NONE, UINT32_MAX);
	}
}

static int compare_starts(const void *a, const void *b, void *context)
{
	return COMPARE(((const struct function *)a)->start, ((const struct function *)b)->start);
}

static uint64_t start_at(const function_vec *functions, size_t number)
{
	return number < functions->len ? functions->at[number].start : UINT64_MAX;
}

static struct group take_group(const function_vec *functions, size_t *next, uint64_t start)
{
	struct group group = { *next < functions->len ? &functions->at[*next] : NULL };

	for (; *next < functions->len && functions->at[*next].start == start; ++*next)
		group.len++;
	return group;
}

static bool is_in_every_program(const char *symbol)
{
	return *symbol == '_' || ends_with(symbol, "register_tm_clones") ||
	       streq(symbol, "frame_dummy") || streq(symbol, "atexit");
}

/* Returns whether any object files without DWARF were linked in. */
static bool lacks_some_dwarf(const struct folding *folding)
{
	size_t next = 0;

	vec_each(function, &folding->listed) {
		while (start_at(&folding->described, next) < function->start)
			next++;
		if (start_at(&folding->described, next) != function->start &&
		    !is_in_every_program(folding->symbols.at + function->symbol))
			return true;
	}
	return false;
}

void folding_add_claims(struct folding *folding, struct builder *builder)
{
	vec_sort(&folding->listed, compare_starts, NULL);
	vec_sort(&folding->described, compare_starts, NULL);

	struct judge judge = { folding, builder, .lacks_some_dwarf = lacks_some_dwarf(folding) };

	for (size_t listed = 0, described = 0;
	     listed < folding->listed.len || described < folding->described.len;) {
		uint64_t start = MIN(start_at(&folding->listed, listed),
				     start_at(&folding->described, described));

		judge.listed = take_group(&folding->listed, &listed, start);
		judge.described = take_group(&folding->described, &described, start);
		judge_address(&judge);
	}
}
