#include "analysis/core/functions.h"

#include <fnmatch.h>

#include "base/text.h"
#include "model/names/runtime_modules.h"

void function_table_free(struct function_table *table)
{
	dict_free(&table->strings);
	dict_free(&table->functions);
	vec_free(&table->of_frame);
	vec_free(&table->wait_roles);
}

/* "work (app.py:12)" becomes "work (app.py)". */
static void drop_line_number(char *name)
{
	char *colon = strrchr(name, ':');

	if (colon && streq(colon + 1 + strspn(colon + 1, "0123456789"), ")"))
		memcpy(colon, ")", 2);
}

const char *function_name_offset(const char *name)
{
	const char *plus = strrchr(name, '+');

	return *name == '[' && plus && starts_with(plus, "+0x") && ends_with(name, "]") ? plus + 1
											: NULL;
}

uint32_t function_table_add(struct function_table *table, uint32_t frame, bool is_thread)
{
	const struct profile *profile = table->profile;
	const struct module *module =
		dict_key(&profile->modules, profile_frame(profile, frame)->module);
	const char *text = profile_frame_text(profile, frame),
		   *dso = basename(profile_string(profile, module->path));
	size_t length = strlen(text);
	struct function function = { .kind = is_thread ? FRAME_THREAD
						       : frame_name_kind(text, &length) };
	autofree char *name = must_asprintf("%.*s", (int)length, text);
	const struct runtime_module *runtime = runtime_module_named(dso);

	if (function.kind == FRAME_JIT && runtime && runtime->shows_source)
		drop_line_number(name);
	if (table->joins_unnamed && !is_thread && function_name_offset(name))
		memcpy(strrchr(name, '+'), "]", 2);
	function.name = dict_add_text(&table->strings, name);
	function.dso = dict_add_text(&table->strings, table->by_dso ? dso : "");
	return profile_intern(&table->functions, function);
}

/* Returns whether `part` is like "[libfoo.so+0x1a40]", and `whole` like "[libfoo.so]". */
static bool is_unnamed_part_of(const char *whole, const char *part)
{
	const char *offset = function_name_offset(part);

	return offset && !strncmp(whole, part, offset - 1 - part) &&
	       streq(whole + (offset - 1 - part), "]");
}

static bool has_id(const struct function_table *table, const struct function *function,
		   struct function_id id)
{
	const char *name = function_string(table, function->name);
	const char *dso = function_string(table, function->dso);

	if (function->kind != id.kind)
		return false;
	if (id.dso)
		return streq(name, id.name) && strlen(dso) == id.dso_length &&
		       !memcmp(dso, id.dso, id.dso_length);
	return streq(name, id.name) || (table->joins_unnamed ? is_unnamed_part_of(name, id.name)
							     : is_unnamed_part_of(id.name, name));
}

bool function_is_called(const struct function_table *table, uint32_t number, const char *wanted)
{
	const struct function *function = function_at(table, number);
	const char *name = function_string(table, function->name);
	size_t length;
	enum frame_kind kind = frame_name_kind(wanted, &length);
	struct function_id id;

	if (function_id_parse(wanted, &id))
		return has_id(table, function, id);
	if (function->kind == FRAME_THREAD)
		return false;
	/* The user may have copied the name from a folded line, with its suffix such as "_[k]". */
	if (wanted[length])
		return kind == function->kind && strlen(name) == length &&
		       !strncmp(name, wanted, length);
	/* An interpreted function may be named without the file that follows it. */
	if (function->kind == FRAME_JIT && starts_with(name, wanted) &&
	    starts_with(name + length, " ("))
		return true;
	return streq(name, wanted) || (*wanted != '[' && !fnmatch(wanted, name, 0));
}
