/* Names become numbers and not hashes, because a hash can be reversed by trying likely names. */
#include "exchange/bundle/redact.h"

#include <fnmatch.h>

#include "analysis/core/functions.h"
#include "base/clock.h"
#include "base/text.h"
#include "exchange/bundle/frame_file.h"
#include "model/names/runtime_modules.h"
#include "model/profile_map.h"

static bool starts_with_any(const char *text, const char *const *prefixes)
{
	while (*prefixes && !starts_with(text, *prefixes))
		prefixes++;
	return *prefixes;
}

static struct short_text hide(struct redactor *redactor, const char *name)
{
	struct short_text out = {};

	if (*name)
		snprintf(out.text, sizeof(out.text), "name-%u",
			 1 + dict_add_text(&redactor->names, name));
	return out;
}

/* Hides each component separately, so that the hierarchy stays visible. */
static char *hide_path(struct redactor *redactor, const char *path)
{
	autofree char *copy = must_strdup(path);
	struct buf out = {};

	for (char *rest = copy, *step; (step = strsep(&rest, "/"));)
		buf_printf(&out, "%s%s", hide(redactor, step).text, rest ? "/" : "");
	return out.at;
}

static bool is_common_library(const char *name)
{
	static const char *const libraries[] = { "libc.so",	"libm.so",	"libpthread.so",
						 "ld-linux",	"ld-musl",	"libstdc++.so",
						 "libgcc_s.so", "libjvm.so",	"libpython3.",
						 "libssl.so",	"libcrypto.so", "libz.so",
						 NULL };

	return starts_with_any(name, libraries);
}

/* Only these are safe. Another name in brackets may be a file, or a name that a program chose. */
static bool is_marker(const char *name)
{
	static const char *const markers[] = { "[kernel]",   "[bpf]",	    "[vdso]",
					       "[vsyscall]", "[unknown]",   "[unnamed]",
					       "[gap]",	     "[unsampled]", NULL };

	return runtime_module_named(name) ||
	       (starts_with_any(name, markers) && !strchr(name, ']')[1]);
}

static char *hide_file(struct redactor *redactor, const char *path)
{
	const char *name = basename(path);

	/*
	 * In a recording, a path in brackets is a kernel module or the like, and no tenant's file.
	 */
	bool is_no_file = redactor->is_in_import ? is_marker(path) : *path == '[';

	return must_strdup(is_no_file || is_common_library(name) ? name
								 : hide(redactor, name).text);
}

static struct short_text hide_thread(struct redactor *redactor, const char *name)
{
	static const char *const patterns[] = { "flamelog?(-helper)",
						"swapper?(/+([0-9]))",
						"kworker/+([0-9u:HR])?([-+]+([a-z0-9_-]))",
						"@(ksoftirqd|migration)/+([0-9])",
						"@(kswapd|kcompactd)+([0-9])",
						"khugepaged",
						"rcu_@(preempt|sched)" };
	struct short_text out;

	for (size_t i = 0; i < ARRAY_SIZE(patterns); i++) {
		if (!fnmatch(patterns[i], name, FNM_EXTMATCH)) {
			snprintf(out.text, sizeof(out.text), "%s", name);
			return out;
		}
	}
	return hide(redactor, name);
}

/* Cuts ":12" or ":12:3" from the end, and returns it. */
static struct short_text cut_line_number(char *file)
{
	struct short_text out;
	char *start = file + strlen(file), *colon;

	for (int i = 0; i < 2 && (colon = memrchr(file, ':', start - file)); i++)
		if (colon + 1 < start && colon + 1 + strspn(colon + 1, "0123456789") == start)
			start = colon;
	snprintf(out.text, sizeof(out.text), "%s", start);
	*start = '\0';
	return out;
}

/* Returns a name like "f (name-7:12)". The number keeps functions of different files apart. */
static char *hide_file_in(struct redactor *redactor, const char *name)
{
	const char *start = frame_file_start(name);

	if (!start)
		return must_strdup(name);

	autofree char *file = must_strdup(start + strspn(start, " (-@:"));
	int kept = (int)(start - name);

	if (ends_with(file, ")"))
		file[strlen(file) - 1] = '\0';
	while (kept && strchr(" (:", name[kept - 1]))
		kept--;

	struct short_text line = cut_line_number(file);

	return must_asprintf("%.*s%s(%s%s)", kept, name, kept ? " " : "", hide(redactor, file).text,
			     line.text);
}

static char *hide_files_in(struct redactor *redactor, const char *name)
{
	const char *function = frame_function_after_file(name);

	if (!function)
		return hide_file_in(redactor, name);

	autofree char *path = must_asprintf("%.*s", (int)(function - 1 - name), name);
	autofree char *file = hide_file(redactor, path), *rest = hide_file_in(redactor, function);

	return must_asprintf("%s%c%s", file, function[-1], rest);
}

/* Code without a name is "[FILE]" or "[FILE+0x1a40]". */
static char *hide_unnamed(struct redactor *redactor, const char *name)
{
	const char *offset = function_name_offset(name);
	const char *end = offset && !offset[2 + strspn(offset + 2, "0123456789abcdef") + 1]
				  ? offset - 1
				  : name + strlen(name) - 1;
	autofree char *path = must_asprintf("%.*s", (int)(end - name - 1), name + 1);
	autofree char *bracketed = must_asprintf("[%s]", path), *file = hide_file(redactor, path);

	return is_marker(bracketed) ? must_strdup(name) : must_asprintf("[%s%s", file, end);
}

static char *hide_function(struct redactor *redactor, const char *name, const char *path)
{
	if (*name == '[' && strchr(name, ']') == name + strlen(name) - 1)
		return hide_unnamed(redactor, name);
	if (redactor->hides_functions && !is_common_library(basename(path)))
		return must_strdup(hide(redactor, name).text);
	return hide_files_in(redactor, name);
}

static uint32_t hidden_frame(struct redactor *redactor, struct profile_map *map, uint32_t number,
			     bool is_thread)
{
	const struct stack_frame *frame = profile_frame(map->from, number);
	const char *text = profile_string(map->from, frame->text);
	size_t length;
	enum frame_kind kind = frame_name_kind(text, &length);
	autofree char *name = must_asprintf("%.*s", (int)length, text);

	if (is_thread)
		return profile_add_frame(map->to, hide_thread(redactor, text).text, FRAME_USER, 0);

	const char *path =
		profile_string(map->from, profile_module(map->from, frame->module)->path);
	/* A lowercase name in brackets with no file is one of the recorder's own markers. */
	bool is_own_mark = !redactor->is_in_import && !*path && *name == '[' &&
			   !name[strspn(name, "[abcdefghijklmnopqrstuvwxyz-]")];

	if (is_own_mark || kind == FRAME_INCOMPLETE || kind == FRAME_GUEST ||
	    frame_kind_is_wait(kind))
		return profile_map_frame(map, number);

	autofree char *hidden = kind == FRAME_KERNEL ? hide_file_in(redactor, name)
						     : hide_function(redactor, name, path);

	return profile_add_frame(map->to, hidden, kind, profile_map_module(map, frame->module));
}

/* Fills the map with hidden copies of everything, so that copying rows copies no real name. */
static void hide_tables(struct redactor *redactor, struct profile_map *map)
{
	const struct profile *from = map->from;
	struct profile *to = map->to;
	autovec u32_vec frames = {}, of_frame = {};

	for (uint32_t i = 0; i < dict_count(&from->modules); i++) {
		const struct module *module = profile_module(from, i);
		autofree char *file = hide_file(redactor, profile_string(from, module->path));

		vec_push(&map->modules,
			 1 + profile_add_module(to, file, profile_string(from, module->build_id)));
	}
	for (uint32_t i = 0; i < dict_count(&from->stacks); i++) {
		struct stack stack = profile_stack(from, i);

		for (frames.len = 0; frames.len < stack.depth;) {
			uint32_t frame = stack.frames[frames.len];
			uint32_t *known = vec_grow_to(&of_frame, 2 * (size_t)frame + !frames.len);

			*known = *known ?: 1 + hidden_frame(redactor, map, frame, !frames.len);
			vec_push(&frames, *known - 1);
		}
		vec_push(&map->stacks,
			 1 + dict_add(&to->stacks, frames.at, frames.len * sizeof(uint32_t)));
	}
	for (uint32_t i = 0; i < dict_count(&from->sites); i++) {
		const struct site *site = profile_site(from, i);
		struct site bare = { .address = site->address,
				     .module = profile_map_module(map, site->module) };

		vec_push(&map->sites, 1 + profile_intern(&to->sites, bare));
	}
	for (uint32_t i = 0; i < dict_count(&from->tasks); i++) {
		struct task task = *profile_task(from, i);
		autofree char *cgroup = hide_path(redactor, profile_string(from, task.cgroup));

		task.cgroup = profile_add_string(to, cgroup);
		task.program = profile_map_module(map, task.program);
		vec_push(&map->tasks, 1 + profile_intern(&to->tasks, task));
	}
}

static void hide_vitals(struct redactor *redactor, const struct vitals *from, struct vitals *to)
{
	autovec u32_vec vital_of_series = vitals_identify(from);

	vec_each(point, &from->points) {
		enum vital vital = *vec_grow_to(&vital_of_series, point->series);
		const struct vital_family *family = &vital_families[vital];
		const char *own = vitals_string(from, vitals_series(from, point->series)->subject);
		autofree char *subject =
			family->scope == OF_CGROUP ? hide_path(redactor, own) : must_strdup(own);

		if (vital == VITAL_UNKNOWN)
			continue;
		if (family->kind != VITAL_IS_TEXT) {
			vitals_add(to, vital, subject, point->span, point->value);
			continue;
		}

		const char *text = vitals_string(from, point->value);

		vitals_add_text(to, vital, subject, point->span,
				family->scope <= OF_CPU || vital == VITAL_ID_RUNTIME ? text
				: family->scope == OF_CGROUP ? hide(redactor, text).text
							     : hide_thread(redactor, text).text);
	}
}

/* `perf probe` names an event after its program and its function: "probe_acmed:bill". */
static void hide_event(struct redactor *redactor, char name[EVENT_NAME_SIZE])
{
	if (starts_with(name, "probe_") || starts_with(name, "sdt_") ||
	    starts_with(name, "uprobes:"))
		snprintf(name, EVENT_NAME_SIZE, "%.32s", hide(redactor, name).text);
}

static void hide_events(struct redactor *redactor, struct metadata *metadata)
{
	hide_event(redactor, metadata->event);
	vec_each(event, &metadata->events)
		hide_event(redactor, event->text);
	vec_each(counter, &metadata->counters)
		hide_event(redactor, counter->name);
	vec_each(counter, &metadata->uncounted)
		hide_event(redactor, counter->name);
}

void redact_chunk(struct redactor *redactor, struct chunk *chunk)
{
	struct metadata *metadata = &chunk->metadata;
	CLEANUP(profile_free) struct profile hidden;
	CLEANUP(profile_map_free) struct profile_map map = { &chunk->profile, &hidden };
	autojson json_t *labels = json_object();
	const char *key;
	json_t *value;

	profile_init(&hidden);
	redactor->is_in_import = streq(metadata->scope, "import");
	hide_tables(redactor, &map);
	vec_each(row, &chunk->profile.rows)
		profile_map_add_row(&map, row, metadata->counters.len);
	hide_vitals(redactor, &chunk->profile.vitals, &hidden.vitals);
	SWAP(chunk->profile, hidden);

	json_object_foreach(metadata->labels, key, value)
		json_object_set_new(
			labels, hide(redactor, key).text,
			json_string(hide(redactor, json_string_value(value) ?: "").text));
	SWAP(metadata->labels, labels);
	snprintf(metadata->host, sizeof(metadata->host), "%s", hide(redactor, metadata->host).text);
	*strchrnul(metadata->scope, ' ') = '\0';
	metadata->notes.len = 0;
	hide_events(redactor, metadata);
}
