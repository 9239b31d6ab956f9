#include "record/objects/scripts.h"

#include <uchar.h>

#include "model/names/runtime_modules.h"

struct script_function {
	struct entry entry;
	const struct runtime *runtime;
	const char *module;
	char *name, *file;
	struct script_code code; /* of its parts, only the tables of lines are kept */
	uint8_t lines[];
};

static void destroy_function(struct entry *entry)
{
	free(((struct script_function *)entry)->name);
	free(((struct script_function *)entry)->file);
}

static void name_function(struct entry *entry, uint64_t offset, bool is_leaf, struct naming *naming)
{
	const struct script_function *function = (struct script_function *)entry;
	int64_t line = function->runtime->line_at
			       ? function->runtime->line_at(&function->code, offset)
			       : (int32_t)offset;

	naming->module = function->module;
	naming_add(naming,
		   (struct named_frame){ function->name, FRAME_JIT, function->file, MAX(line, 0) });
}

static const struct object_type function_type = {
	{ .destroy = destroy_function, .idle_limit_ns = 5 * MINUTE },
	.name = name_function,
	.is_interpreted = true,
};

struct buf *scripts_add_text(struct buf *text, const struct script_code *code,
			     enum script_part part)
{
	if (code->parts[part].left)
		buf_printf(text, "%.*s", (int)code->parts[part].left, code->parts[part].at);
	return text;
}

void scripts_add_characters(struct buf *text, struct cursor characters, size_t width)
{
	while (characters.left) {
		char bytes[MB_LEN_MAX];
		size_t length = c32rtomb(
			bytes, cursor_uint(&characters, width == 2 || width == 4 ? width : 1),
			&(mbstate_t){});

		buf_add(text, length > sizeof(bytes) ? "?" : bytes,
			length > sizeof(bytes) ? 1 : length);
	}
}

void scripts_add_code(struct objects *objects, const struct script_code_event *event)
{
	const struct runtime *runtime = runtime_by_id(objects->runtimes, event->runtime);
	struct script_code code = { .form = event->form, .first_line = event->first_line };
	struct cursor data = cursor_over(event->data, event->header.size);
	struct buf name = {}, file = {};

	if (!runtime || !runtime->name_script || registry_revive(&objects->all, event->header.key))
		return;
	for (int part = 0; part < SCRIPT_PART_COUNT; part++)
		code.parts[part] = cursor_split(&data, event->sizes[part]);
	runtime->name_script(&code, &name, &file);

	size_t index_size = code.parts[SCRIPT_LINE_INDEX].left;
	size_t lines_size = code.parts[SCRIPT_LINES].left;
	struct script_function *function =
		registry_add(&objects->all, event->header.key, &function_type.entry,
			     sizeof(*function) + index_size + lines_size);

	function->entry.bytes += name.len + file.len;
	function->runtime = runtime;
	function->module = runtime_modules[event->runtime].name;
	function->name = must_strdup(name.len && *name.at ? name.at : "[unnamed]");
	function->file = file.len && *file.at ? must_strdup(file.at) : NULL;
	free(name.at);
	free(file.at);
	if (index_size + lines_size && !data.failed)
		memcpy(function->lines, code.parts[SCRIPT_LINE_INDEX].at, index_size + lines_size);
	function->code = (struct script_code){
		{ [SCRIPT_LINE_INDEX] = cursor_over(function->lines, index_size),
		  [SCRIPT_LINES] = cursor_over(function->lines + index_size, lines_size) },
		code.form,
		code.first_line
	};
}
