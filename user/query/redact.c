/* Numbers, unlike hashes, cannot be turned back by trying likely names. */
#include "query/redact.h"

#include "archive/profile_map.h"
#include "base/clock.h"
#include "base/text.h"
#include "query/functions.h"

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

/* Each step by itself, so that what lies below what still shows. */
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

/* "[kernel]" and "[vdso]" are no files. */
static char *hide_file(struct redactor *redactor, const char *path)
{
	const char *name = basename(path);

	return must_strdup(*path == '[' || is_common_library(name) ? name
								   : hide(redactor, name).text);
}

static struct short_text hide_thread(struct redactor *redactor, const char *name)
{
	static const char *const common_threads[] = { "flamelog",   "swapper",	  "kworker/",
						      "ksoftirqd/", "migration/", "kswapd",
						      "kcompactd",  "khugepaged", "rcu_preempt",
						      "rcu_sched",  NULL };
	struct short_text out;

	if (!starts_with_any(name, common_threads))
		return hide(redactor, name);
	snprintf(out.text, sizeof(out.text), "%s", name);
	return out;
}

/* JIT and interpreted frames end in their file, and a function without a name starts with its. */
static char *hide_function(struct redactor *redactor, const char *name, enum frame_kind kind,
			   const char *path)
{
	if (function_name_offset(name) || (*name == '[' && *path != '[' && *path)) {
		autofree char *file = hide_file(redactor, path);

		return must_asprintf("[%s%s%s", file, function_name_offset(name) ? "+" : "",
				     function_name_offset(name) ?: "]");
	}
	if (redactor->hides_functions && !is_common_library(basename(path)))
		return must_strdup(hide(redactor, name).text);
	if (kind != FRAME_JIT)
		return must_strdup(name);

	const char *file = strstr(name, " (") ?: strrchr(name, ' ');

	if (file && !strpbrk(file, "/:"))
		file = NULL;
	return must_asprintf("%.*s", (int)(file ? (size_t)(file - name) : strlen(name)), name);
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
	if (kind != FRAME_USER && kind != FRAME_INLINED && kind != FRAME_JIT)
		return profile_map_frame(map, number);

	autofree char *hidden = hide_function(
		redactor, name, kind,
		profile_string(map->from, profile_module(map->from, frame->module)->path));

	return profile_add_frame(map->to, hidden, kind, profile_map_module(map, frame->module));
}

/* Once the map knows every copy, it adds rows without copying any name. */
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
		struct site bare = { site->address, profile_map_module(map, site->module) };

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

void redact_part(struct redactor *redactor, struct part *part)
{
	struct summary *summary = &part->summary;
	CLEANUP(profile_free) struct profile hidden;
	CLEANUP(profile_map_free) struct profile_map map = { &part->profile, &hidden };
	autojson json_t *labels = json_object();
	const char *key;
	json_t *value;

	profile_init(&hidden);
	hide_tables(redactor, &map);
	vec_each(row, &part->profile.rows)
		profile_map_add_row(&map, row, summary->counters.len);
	hide_vitals(redactor, &part->profile.vitals, &hidden.vitals);
	SWAP(part->profile, hidden);

	json_object_foreach(summary->labels, key, value)
		json_object_set_new(
			labels, hide(redactor, key).text,
			json_string(hide(redactor, json_string_value(value) ?: "").text));
	SWAP(summary->labels, labels);
	snprintf(summary->host, sizeof(summary->host), "%s", hide(redactor, summary->host).text);
	*strchrnul(summary->scope, ' ') = '\0';
	summary->notes.len = 0;
}
