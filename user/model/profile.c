#include "model/profile.h"

#include "base/text.h"

void profile_init(struct profile *profile)
{
	*profile = (struct profile){};
	profile_add_module(profile, "", "");
}

void profile_clear_rows(struct profile *profile)
{
	dict_free(&profile->sites);
	dict_free(&profile->tasks);
	vec_free(&profile->rows);
	vec_free(&profile->counter_values);
	vitals_free(&profile->vitals);
	tracks_free(&profile->tracks);
}

void profile_free(struct profile *profile)
{
	profile_clear_rows(profile);
	dict_free(&profile->strings);
	dict_free(&profile->modules);
	dict_free(&profile->frames);
	dict_free(&profile->stacks);
}

uint32_t profile_add_string(struct profile *profile, const char *text)
{
	char safe[PATH_MAX];

	return dict_add(&profile->strings, safe,
			text_escape(safe, sizeof(safe), text, strlen(text)));
}

uint32_t profile_add_module(struct profile *profile, const char *path, const char *build_id)
{
	struct module module = { .path = profile_add_string(profile, path) };

	module.build_id = profile_add_string(profile, build_id);
	return profile_intern(&profile->modules, module);
}

uint32_t profile_add_frame(struct profile *profile, const char *name, enum frame_kind kind,
			   uint32_t module)
{
	char text[FRAME_NAME_SIZE];
	size_t length = frame_name_make(text, name, kind);
	struct stack_frame frame = { dict_add(&profile->strings, text, length), module };

	return profile_intern(&profile->frames, frame);
}

void profile_add_row(struct profile *profile, struct row row, const uint64_t *counters,
		     size_t counter_count)
{
	row.first_counter = profile->counter_values.len;
	vec_push(&profile->rows, row);
	for (size_t i = 0; i < counter_count; i++)
		vec_push(&profile->counter_values, counters[i]);
}

void profile_fold_stack(const struct profile *profile, uint32_t number, struct buf *out)
{
	struct stack stack = profile_stack(profile, number);

	for (size_t i = 0; i < stack.depth; i++) {
		uint32_t text = profile_frame(profile, stack.frames[i])->text;

		if (i)
			buf_add_char(out, ';');
		buf_add(out, profile_string(profile, text), dict_key_size(&profile->strings, text));
	}
}

static int compare_stacks(const void *a, const void *b, void *context)
{
	const struct profile *profile = context;
	struct stack left = profile_stack(profile, *(const uint32_t *)a);
	struct stack right = profile_stack(profile, *(const uint32_t *)b);

	for (size_t i = 0; i < MIN(left.depth, right.depth); i++) {
		if (left.frames[i] == right.frames[i])
			continue;

		int order = strcmp(profile_frame_text(profile, left.frames[i]),
				   profile_frame_text(profile, right.frames[i]));

		if (order)
			return order;
	}
	return COMPARE(left.depth, right.depth);
}

void profile_sort_stacks(const struct profile *profile, u32_vec *stacks)
{
	vec_sort(stacks, compare_stacks, profile);
}
