#include "query/selection.h"

#include <fnmatch.h>

#include "base/text.h"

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
	vec_free(&selection->labels);
	vec_free(&selection->pids);
	vec_free(&selection->tids);
	vec_free(&selection->cpus);
	if (selection->has_pattern)
		regfree(&selection->pattern);
}

bool selection_has_filters(const struct selection *selection)
{
	return selection->comms.len || selection->cgroups.len || selection->hosts.len ||
	       selection->labels.len || selection->pids.len || selection->tids.len ||
	       selection->cpus.len || selection->mode || selection->has_pattern;
}

static bool has_number(const u32_vec *numbers, uint32_t wanted)
{
	vec_each(number, numbers)
		if (*number == wanted)
			return true;
	return !numbers->len;
}

/* A name such as "kworker[1]" is also taken as it stands. */
static bool glob_matches(const char *glob, const char *text, int flags)
{
	return streq(glob, text) || !fnmatch(glob, text, flags);
}

static bool has_text(const string_vec *globs, const char *text)
{
	vec_each(glob, globs)
		if (glob_matches(*glob, text, 0))
			return true;
	return !globs->len;
}

bool selection_has_file(const struct selection *selection, const struct summary *summary)
{
	vec_each(label, &selection->labels) {
		size_t key_length = strcspn(*label, "=");
		const char *value =
			json_string_value(json_object_getn(summary->labels, *label, key_length));

		if (!value || !glob_matches(*label + key_length + 1, value, 0))
			return false;
	}
	return has_text(&selection->hosts, summary->host);
}

/* A cgroup stands for those below it too. The slashes at either end may be left out. */
static bool has_cgroup(const string_vec *globs, const char *path)
{
	vec_each(given, globs) {
		autofree char *glob = must_strdup(*given + (**given == '/'));

		if (ends_with(glob, "/"))
			glob[strlen(glob) - 1] = '\0';
		if (!*glob || glob_matches(glob, path + (*path == '/'), FNM_LEADING_DIR))
			return true;
	}
	return !globs->len;
}

bool selection_has_task(const struct selection *selection, const struct profile *profile,
			const struct task *task)
{
	return has_number(&selection->pids, task->pid) && has_number(&selection->tids, task->tid) &&
	       has_cgroup(&selection->cgroups, profile_string(profile, task->cgroup));
}

bool selection_has_cpu(const struct selection *selection, uint32_t cpu)
{
	return has_number(&selection->cpus, cpu);
}

/* Both "^schedule$" and "_\[k\]$" should find the kernel's schedule_[k]. */
static bool frame_matches_pattern(const regex_t *pattern, const char *text)
{
	size_t length;

	frame_name_kind(text, &length);

	autofree char *name = must_asprintf("%.*s", (int)length, text);

	return !regexec(pattern, name, 0, NULL, 0) ||
	       (text[length] && !regexec(pattern, text, 0, NULL, 0));
}

bool selection_has_stack(const struct selection *selection, const struct profile *profile,
			 uint32_t number, u32_vec *frame_matches)
{
	struct stack stack = profile_stack(profile, number);
	size_t length;
	bool in_kernel = frame_name_kind(profile_frame_text(profile, stack.frames[stack.depth - 1]),
					 &length) == FRAME_KERNEL;

	if (!has_text(&selection->comms, profile_frame_text(profile, stack.frames[0])) ||
	    selection->mode == (in_kernel ? MODE_USER : MODE_KERNEL))
		return false;
	for (size_t i = 1; i < stack.depth && selection->has_pattern; i++) {
		uint32_t *verdict = vec_grow_to(frame_matches, stack.frames[i]);

		if (*verdict == UNTESTED)
			*verdict =
				frame_matches_pattern(&selection->pattern,
						      profile_frame_text(profile, stack.frames[i]))
					? MATCHES
					: DIFFERS;
		if (*verdict == MATCHES)
			return true;
	}
	return !selection->has_pattern;
}
