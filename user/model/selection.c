#include "model/selection.h"

#include <fnmatch.h>

#include "base/clock.h"
#include "base/text.h"
#include "base/typed.h"
#include "model/cgroup_name.h"

#define MIN_ID_PREFIX 4

enum verdict {
	UNTESTED,
	MATCHES,
	DIFFERS,
};

void selection_free(struct selection *selection)
{
	vec_free(&selection->dirs);
	vec_free(&selection->comms);
	vec_free(&selection->cgroups);
	vec_free(&selection->hosts);
	for (int field = 0; field < ID_FIELD_COUNT; field++)
		vec_free(&selection->owners[field]);
	vec_free(&selection->builds);
	vec_free(&selection->other_hosts);
	vec_free(&selection->other_builds);
	vec_free(&selection->programs);
	vec_free(&selection->labels);
	vec_free(&selection->pids);
	vec_free(&selection->tids);
	vec_free(&selection->cpus);
	if (selection->has_pattern)
		regfree(&selection->pattern);
}

bool selection_picks_owners(const struct selection *selection)
{
	for (int field = 0; field < ID_FIELD_COUNT; field++)
		if (selection->owners[field].len)
			return true;
	return false;
}

bool selection_picks_cgroups(const struct selection *selection)
{
	return selection->cgroups.len || selection_picks_owners(selection);
}

bool selection_picks_programs(const struct selection *selection)
{
	return selection->builds.len || selection->other_builds.len || selection->programs.len;
}

bool selection_picks_samples(const struct selection *selection)
{
	return selection->comms.len || selection_picks_programs(selection) || selection->cpus.len ||
	       selection->mode || selection->has_pattern;
}

bool selection_picks_rows(const struct selection *selection)
{
	return selection->pids.len || selection->tids.len || selection_picks_cgroups(selection) ||
	       selection_picks_samples(selection);
}

const char *const time_kind_names[TIME_KIND_COUNT] = { "cpu", "wait", "wall" };

bool selection_has_filters(const struct selection *selection)
{
	return selection->hosts.len || selection->other_hosts.len || selection->labels.len ||
	       selection_picks_rows(selection);
}

bool selection_has_number(const u32_vec *numbers, uint32_t wanted)
{
	vec_each(number, numbers)
		if (*number == wanted)
			return true;
	return !numbers->len;
}

/* A name such as "kworker[1]" looks like a glob, so it is also compared literally. */
static bool glob_matches(const char *glob, const char *text)
{
	return streq(glob, text) || !fnmatch(glob, text, 0);
}

static bool has_text(const string_vec *globs, const char *text)
{
	vec_each(glob, globs)
		if (glob_matches(*glob, text))
			return true;
	return !globs->len;
}

/* A stored label may still have the spaces and quotes that were typed around its key and value. */
static bool has_label(json_t *labels, const char *wanted)
{
	size_t key_length = strcspn(wanted, "=");
	const char *stored_key;
	json_t *stored_value;

	json_object_foreach(labels, stored_key, stored_value) {
		autofree char *key = typed_tidy(stored_key);
		autofree char *value = typed_tidy(json_string_value(stored_value) ?: "");

		if (strlen(key) == key_length && starts_with(wanted, key) &&
		    glob_matches(wanted + key_length + 1, value))
			return true;
	}
	return false;
}

bool selection_has_file(const struct selection *selection, const struct metadata *metadata)
{
	vec_each(label, &selection->labels)
		if (!has_label(metadata->labels, *label))
			return false;
	return metadata->minute < selection->span.end &&
	       metadata->minute + (metadata->summed_ns ?: MINUTE) > selection->span.start &&
	       has_text(&selection->hosts, metadata->host) &&
	       !(selection->other_hosts.len && has_text(&selection->other_hosts, metadata->host));
}

/* "cycles" also finds "cycles:u", and "sched_switch" finds "sched:sched_switch". */
static bool event_is_called(const char *event, const char *typed)
{
	const char *colon = strchrnul(event, ':');

	return !strcasecmp(event, typed) || (*colon && !strcasecmp(colon + 1, typed)) ||
	       (strlen(typed) == (size_t)(colon - event) &&
		!strncasecmp(event, typed, strlen(typed)));
}

/* An exact name wins: if "cycles:u" and "cycles" were both sampled, "cycles" means the second. */
bool selection_means_event(const struct selection *selection, const struct metadata *metadata)
{
	const char *typed = selection->event;

	if (!typed)
		return metadata_is_primary(metadata);
	vec_each(exact, &metadata->events)
		if (!strcasecmp(exact->text, typed))
			return !strcasecmp(metadata->event, typed);
	return event_is_called(metadata->event, typed);
}

bool selection_means_waits(const struct selection *selection, const struct metadata *metadata)
{
	return selection->time != TIME_CPU && metadata_is_of_waits(metadata) &&
	       (selection->with_idle || streq(metadata->event, WAIT_EVENT));
}

struct time_span selection_served_span(const struct selection *selection)
{
	struct time_span span = selection->span;

	if (selection->with_idle) {
		span.start -= span.start % MINUTE;
		span.end +=
			span.end < INT64_MAX - MINUTE ? (MINUTE - span.end % MINUTE) % MINUTE : 0;
	}
	return span;
}

/*
 * A cgroup also selects those below it, even if its name looks like a glob, as systemd's "a\x2db"
 * does. The slashes at either end may be left out.
 */
static bool has_cgroup(const string_vec *globs, const char *path)
{
	const char *relative = path + (*path == '/');

	vec_each(given, globs) {
		autofree char *glob = must_strdup(*given + (**given == '/'));

		if (ends_with(glob, "/"))
			glob[strlen(glob) - 1] = '\0';
		if (!*glob || cgroup_name_is_within(relative, glob) ||
		    !fnmatch(glob, relative, FNM_LEADING_DIR))
			return true;
	}
	return !globs->len;
}

/* An ID may be abbreviated to its first characters, in upper or lower case. */
static bool id_matches(const char *given, const char *id)
{
	return id && *id &&
	       ((strlen(given) >= MIN_ID_PREFIX && !strncasecmp(given, id, strlen(given))) ||
		!fnmatch(given, id, FNM_CASEFOLD));
}

static bool owner_matches(const char *glob, const struct cgroup_owner *owner,
			  enum identity_field field)
{
	const char *name = owner->of[field];

	if (!name)
		return false;

	autofree char *spelt_out =
		field == ID_POD ? must_asprintf("%s/%s", owner->of[ID_NAMESPACE] ?: "", name)
				: NULL;
	autofree char *as_service = field == ID_UNIT ? must_asprintf("%s.service", glob) : NULL;
	bool has_wildcard = strpbrk(glob, "*?[");

	return glob_matches(glob, name) || (as_service && glob_matches(as_service, name)) ||
	       (spelt_out && strchr(glob, '/') && glob_matches(glob, spelt_out)) ||
	       (field == ID_POD && !has_wildcard && id_matches(glob, owner->of[ID_POD_UID])) ||
	       (field == ID_CONTAINER && !has_wildcard &&
		id_matches(glob, owner->of[ID_CONTAINER_ID])) ||
	       (field == ID_VM && streq(glob, owner->of[ID_VM_ID] ?: ""));
}

static bool has_owner(const struct selection *selection, struct cgroup_owner owner)
{
	for (int field = 0; field < ID_FIELD_COUNT; field++) {
		bool matches = !selection->owners[field].len;

		vec_each(glob, &selection->owners[field])
			matches |= owner_matches(*glob, &owner, field);
		if (!matches)
			return false;
	}
	return true;
}

bool selection_has_cgroup(const struct selection *selection, const struct owners *owners,
			  const char *path)
{
	return has_cgroup(&selection->cgroups, path) &&
	       (!selection_picks_owners(selection) ||
		has_owner(selection, owners_find(owners, path)));
}

static bool has_id(const string_vec *given, const char *id)
{
	vec_each(each, given)
		if (id_matches(*each, id))
			return true;
	return false;
}

static bool has_program(const struct selection *selection, const struct profile *profile,
			const struct module *program)
{
	const char *build_id = profile_string(profile, program->build_id);

	return (!selection->builds.len || has_id(&selection->builds, build_id)) &&
	       !has_id(&selection->other_builds, build_id) &&
	       has_text(&selection->programs, basename(profile_string(profile, program->path)));
}

bool selection_has_task(const struct selection *selection, const struct profile *profile,
			const struct owners *owners, const struct task *task)
{
	return has_program(selection, profile, profile_module(profile, task->program)) &&
	       selection_has_number(&selection->pids, task->pid) &&
	       selection_has_number(&selection->tids, task->tid) &&
	       has_cgroup(&selection->cgroups, profile_string(profile, task->cgroup)) &&
	       (!selection_picks_owners(selection) ||
		has_owner(selection, owners_find_of_task(owners, profile, task)));
}

bool selection_has_cpu(const struct selection *selection, uint32_t cpu)
{
	return selection_has_number(&selection->cpus, cpu);
}

bool selection_has_comm(const struct selection *selection, const char *name)
{
	return has_text(&selection->comms, name);
}

/* Both "^schedule$" and "_\[k\]$" should find the kernel's schedule_[k]. */
bool selection_has_frame(const struct selection *selection, const char *text)
{
	const regex_t *pattern = &selection->pattern;
	size_t length;

	frame_name_kind(text, &length);

	autofree char *name = must_asprintf("%.*s", (int)length, text);

	return !regexec(pattern, name, 0, NULL, 0) ||
	       (text[length] && !regexec(pattern, text, 0, NULL, 0));
}

enum cpu_mode stack_mode(const struct profile *profile, uint32_t number)
{
	struct stack stack = profile_stack(profile, number);
	size_t length;
	enum frame_kind leaf = frame_name_kind(
		profile_frame_text(profile, stack.frames[stack.depth - 1]), &length);

	return leaf == FRAME_KERNEL ? MODE_KERNEL : leaf == FRAME_GUEST ? MODE_GUEST : MODE_USER;
}

bool selection_has_stack(const struct selection *selection, const struct profile *profile,
			 uint32_t number, u32_vec *frame_matches)
{
	struct stack stack = profile_stack(profile, number);

	if ((selection->comms.len &&
	     !has_text(&selection->comms, profile_frame_text(profile, stack.frames[0]))) ||
	    (selection->mode && selection->mode != stack_mode(profile, number)))
		return false;
	if (selection->time == TIME_WAIT && !selection->with_idle &&
	    wait_leaf_of_stack(profile, stack).state == WAIT_IDLE)
		return false;
	for (size_t i = 1; i < stack.depth && selection->has_pattern; i++) {
		uint32_t *verdict = vec_grow_to(frame_matches, stack.frames[i]);

		if (*verdict == UNTESTED)
			*verdict = selection_has_frame(selection,
						       profile_frame_text(profile, stack.frames[i]))
					   ? MATCHES
					   : DIFFERS;
		if (*verdict == MATCHES)
			return true;
	}
	return !selection->has_pattern;
}
