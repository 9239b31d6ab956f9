/* The field numbers are those of OpenTelemetry's profiles.proto and common.proto. */
#include "exchange/export/otlp_dictionary.h"

#include "base/text.h"
#include "exchange/export/protobuf.h"
#include "model/names/runtime_modules.h"

#define VALUE_TEXT 1
#define VALUE_NUMBER 3
#define ATTRIBUTE_KEY 1
#define ATTRIBUTE_VALUE 2
#define MAPPING_LIMIT 2
#define MAPPING_FILE 4
#define MAPPING_ATTRIBUTES 5
#define LOCATION_MAPPING 1
#define LOCATION_ADDRESS 2
#define LOCATION_LINE 3
#define LOCATION_ATTRIBUTES 4
#define LINE_FUNCTION 1
#define LINE_NUMBER 2
#define FUNCTION_NAME 1
#define FUNCTION_FILE 3
#define STACK_LOCATIONS 1
#define LINK_TRACE 1
#define LINK_SPAN 2
#define TRACE_ID_SIZE 16
#define SPAN_ID_SIZE 8

/* The values of profile.frame.type. A perf map does not say which runtime wrote it. */
static const char *const runtime_frame_types[RUNTIME_COUNT] = {
	[RUNTIME_PYTHON] = "cpython", [RUNTIME_HOTSPOT] = "jvm",   [RUNTIME_V8] = "v8js",
	[RUNTIME_RUBY] = "ruby",      [RUNTIME_PHP] = "php",	   [RUNTIME_PERL] = "perl",
	[RUNTIME_LUAJIT] = "luajit",  [RUNTIME_DOTNET] = "dotnet",
};

/* A frame's text, taken apart. `file` is NULL unless the frame is a script's. */
struct frame_parts {
	char name[FRAME_NAME_SIZE];
	const char *file, *type;
	uint64_t line;
};

/* Frees the entry. */
static uint32_t intern(struct otlp_dictionary *dictionary, enum otlp_table table, struct buf *entry)
{
	uint32_t index = dict_add(&dictionary->tables[table], entry->at ?: "", entry->len);

	vec_free(entry);
	return index;
}

void otlp_dictionary_init(struct otlp_dictionary *dictionary, const struct profile *profile)
{
	static const char no_id[TRACE_ID_SIZE];
	struct buf link = {};

	*dictionary = (struct otlp_dictionary){ profile };
	protobuf_add_bytes(&link, LINK_TRACE, no_id, TRACE_ID_SIZE);
	protobuf_add_bytes(&link, LINK_SPAN, no_id, SPAN_ID_SIZE);
	/* The first entry of each table stands for none. */
	for (enum otlp_table table = 0; table < OTLP_TABLE_COUNT; table++)
		intern(dictionary, table, table == OTLP_LINKS ? &link : &(struct buf){});
}

void otlp_dictionary_free(struct otlp_dictionary *dictionary)
{
	for (enum otlp_table table = 0; table < OTLP_TABLE_COUNT; table++)
		dict_free(&dictionary->tables[table]);
	dict_free(&dictionary->location_keys);
	vec_free(&dictionary->location_of_key);
}

struct buf otlp_text_value(const char *text)
{
	struct buf value = {};

	protobuf_add_text(&value, VALUE_TEXT, text);
	return value;
}

struct buf otlp_number_value(uint64_t number)
{
	struct buf value = {};

	protobuf_add_number(&value, VALUE_NUMBER, number);
	return value;
}

uint32_t otlp_string(struct otlp_dictionary *dictionary, const char *text)
{
	return dict_add_text(&dictionary->tables[OTLP_STRINGS], text);
}

uint32_t otlp_attribute(struct otlp_dictionary *dictionary, const char *key, struct buf value)
{
	struct buf attribute = {};

	protobuf_add_number(&attribute, ATTRIBUTE_KEY, otlp_string(dictionary, key));
	protobuf_add_message(&attribute, ATTRIBUTE_VALUE, &value);
	return intern(dictionary, OTLP_ATTRIBUTES, &attribute);
}

static void add_sole_attribute(struct otlp_dictionary *dictionary, struct buf *message,
			       unsigned field, const char *key, const char *text)
{
	struct buf indices = {};

	if (!text || !*text)
		return;
	buf_add_uleb(&indices, otlp_attribute(dictionary, key, otlp_text_value(text)));
	protobuf_add_message(message, field, &indices);
}

/* Addresses are link-time ones, so each file is given as if it were mapped at 0. */
static uint32_t mapping_index(struct otlp_dictionary *dictionary, uint32_t number)
{
	const struct profile *profile = dictionary->profile;
	const struct module *module = profile_module(profile, number);
	struct buf mapping = {};

	if (!module->path && !module->build_id)
		return 0;
	protobuf_add_number(&mapping, MAPPING_LIMIT, INT64_MAX);
	protobuf_add_number(&mapping, MAPPING_FILE,
			    otlp_string(dictionary, profile_string(profile, module->path)));
	add_sole_attribute(dictionary, &mapping, MAPPING_ATTRIBUTES,
			   "process.executable.build_id.gnu",
			   profile_string(profile, module->build_id));
	return intern(dictionary, OTLP_MAPPINGS, &mapping);
}

/* Splits "work (app.py:12)". */
static void split_source(struct frame_parts *parts)
{
	char *colon = strrchr(parts->name, ':'), *opening = NULL;

	if (!colon || !streq(colon + 1 + strspn(colon + 1, "0123456789"), ")"))
		return;
	for (char *at = parts->name; (at = strstr(at, " (")) && at < colon; at++)
		opening = at;
	if (!opening || opening == parts->name)
		return;
	*opening = *colon = '\0';
	parts->file = opening + strlen(" (");
	parts->line = strtoul(colon + 1, NULL, 10) & UINT32_MAX;
}

static void take_apart(const struct profile *profile, uint32_t frame, struct frame_parts *parts)
{
	const struct module *module =
		profile_module(profile, profile_frame(profile, frame)->module);
	const char *text = profile_frame_text(profile, frame),
		   *path = profile_string(profile, module->path);
	const struct runtime_module *runtime = runtime_module_named(path);
	size_t length;
	enum frame_kind kind = frame_name_kind(text, &length);

	*parts = (struct frame_parts){};
	memcpy(parts->name, text, MIN(length, sizeof(parts->name) - 1));
	if (kind == FRAME_KERNEL)
		parts->type = "kernel";
	else if (kind == FRAME_JIT && runtime)
		parts->type = runtime_frame_types[runtime - runtime_modules];
	else if (kind == FRAME_USER && (module->build_id || *path == '/' || streq(path, "[vdso]")))
		parts->type = "native";
	if (kind == FRAME_JIT && runtime && runtime->shows_source)
		split_source(parts);
}

static void add_line(struct otlp_dictionary *dictionary, struct buf *location,
		     const struct frame_parts *parts)
{
	struct buf function = {}, line = {};

	protobuf_add_number(&function, FUNCTION_NAME, otlp_string(dictionary, parts->name));
	protobuf_add_number(&function, FUNCTION_FILE, otlp_string(dictionary, parts->file ?: ""));
	protobuf_add_number(&line, LINE_FUNCTION, intern(dictionary, OTLP_FUNCTIONS, &function));
	protobuf_add_number(&line, LINE_NUMBER, parts->line);
	protobuf_add_message(location, LOCATION_LINE, &line);
}

/* `calls` is a frame and those inlined into it. `site` is empty unless the last is the leaf. */
static uint32_t add_location(struct otlp_dictionary *dictionary, struct stack calls,
			     struct site site)
{
	const struct profile *profile = dictionary->profile;
	uint32_t module = profile_frame(profile, calls.frames[0])->module;
	struct frame_parts parts = {};
	struct buf location = {};

	protobuf_add_number(&location, LOCATION_MAPPING, mapping_index(dictionary, module));
	for (size_t i = calls.depth; i--;) {
		take_apart(profile, calls.frames[i], &parts);
		if (i + 1 == calls.depth && !parts.file && site.file) {
			parts.file = profile_string(profile, site.file);
			parts.line = site.line;
		}
		add_line(dictionary, &location, &parts);
	}
	/* Of other code, the stored address is no place in a file. */
	if (parts.type && streq(parts.type, "native") && site.address)
		protobuf_add_number(&location, LOCATION_ADDRESS, site.address);
	add_sole_attribute(dictionary, &location, LOCATION_ATTRIBUTES, "profile.frame.type",
			   parts.type);
	return intern(dictionary, OTLP_LOCATIONS, &location);
}

static uint32_t location_index(struct otlp_dictionary *dictionary, struct stack calls,
			       struct site site)
{
	autobuf struct buf key = {};

	buf_add(&key, &site, sizeof(site));
	buf_add(&key, calls.frames, calls.depth * sizeof(*calls.frames));

	uint32_t *known = vec_grow_to(&dictionary->location_of_key,
				      dict_add(&dictionary->location_keys, key.at, key.len));

	*known = *known ?: add_location(dictionary, calls, site);
	return *known;
}

static enum frame_kind kind_at(const struct profile *profile, struct stack stack, size_t depth)
{
	size_t length;

	return frame_name_kind(profile_frame_text(profile, stack.frames[depth]), &length);
}

/* A sample in an interpreter's own code is stored with its script's line, which is not the leaf's.
 */
static struct site site_of_leaf(const struct profile *profile, const struct row *row)
{
	struct stack stack = profile_stack(profile, row->stack);
	struct site site = *profile_site(profile, row->site);

	if (frame_kind_is_wait(kind_at(profile, stack, stack.depth - 1)))
		return (struct site){};
	for (size_t depth = 1; site.file && depth + 1 < stack.depth; depth++)
		if (kind_at(profile, stack, depth) == FRAME_JIT &&
		    strstr(profile_frame_text(profile, stack.frames[depth]),
			   profile_string(profile, site.file)))
			site.file = site.line = 0;
	return site;
}

uint32_t otlp_stack(struct otlp_dictionary *dictionary, const struct row *row)
{
	const struct profile *profile = dictionary->profile;
	struct stack stack = profile_stack(profile, row->stack);
	struct site site = site_of_leaf(profile, row);
	/* The thread's name is no frame, unless the stack has nothing else. */
	size_t root = stack.depth > 1;
	struct buf locations = {}, entry = {};

	for (size_t end = stack.depth, first; end > root; end = first) {
		first = end - 1;
		while (first > root && kind_at(profile, stack, first) == FRAME_INLINED &&
		       kind_at(profile, stack, first - 1) != FRAME_INCOMPLETE)
			first--;
		buf_add_uleb(&locations,
			     location_index(dictionary,
					    (struct stack){ stack.frames + first, end - first },
					    site));
		site = (struct site){};
	}
	protobuf_add_message(&entry, STACK_LOCATIONS, &locations);
	return intern(dictionary, OTLP_STACKS, &entry);
}

struct buf otlp_dictionary_encode(const struct otlp_dictionary *dictionary)
{
	struct buf message = {};

	for (enum otlp_table table = 0; table < OTLP_TABLE_COUNT; table++) {
		const struct dict *entries = &dictionary->tables[table];

		for (uint32_t i = 0; i < dict_count(entries); i++) {
			if (table == OTLP_STRINGS)
				protobuf_add_text(&message, table + 1, dict_key(entries, i));
			else
				protobuf_add_bytes(&message, table + 1, dict_key(entries, i),
						   dict_key_size(entries, i));
		}
	}
	return message;
}
