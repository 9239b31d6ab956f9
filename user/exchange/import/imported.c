#include "exchange/import/imported.h"

#include "base/text.h"

/* This leaves room for sums over many files to fit a signed integer in JSON. */
#define MAX_TOTAL_WEIGHT (UINT64_C(1) << 60)

void imported_init(struct imported *imported, int64_t slice)
{
	*imported = (struct imported){ slice };
	profile_init(&imported->profile);
}

void imported_free(struct imported *imported)
{
	profile_free(&imported->profile);
	vec_free(&imported->events);
	dict_free(&imported->keys);
	vec_free(&imported->sums);
	vec_free(&imported->frames);
}

uint32_t imported_event(struct imported *imported, struct lines *lines, const char *name,
			const char *unit)
{
	struct imported_event added = {};

	text_escape(added.name, sizeof(added.name), name, strlen(name));
	snprintf(added.unit, sizeof(added.unit), "%s", unit);
	vec_each(event, &imported->events) {
		if (!streq(event->name, added.name))
			continue;
		if (!streq(event->unit, unit))
			lines_fail(lines, "some samples of %s have a period, and some have none",
				   name);
		return event - imported->events.at;
	}
	if (imported->events.len == MAX_IMPORT_EVENTS)
		lines_fail(lines, "the file has more than the limit of %d events",
			   MAX_IMPORT_EVENTS);
	vec_push(&imported->events, added);
	return imported->events.len - 1;
}

void imported_add_frame(struct imported *imported, struct lines *lines, const char *name,
			enum frame_kind kind, uint32_t module)
{
	if (imported->frames.len > MAX_IMPORT_DEPTH)
		lines_fail(lines, "the stack is deeper than the limit of %d frames",
			   MAX_IMPORT_DEPTH);
	else
		vec_push(&imported->frames,
			 profile_add_frame(&imported->profile, name, kind, module));
}

static size_t folded_size(const struct profile *profile, const u32_vec *frames)
{
	size_t size = 0;

	vec_each(frame, frames)
		size += dict_key_size(&profile->strings, profile_frame(profile, *frame)->text) + 1;
	return size;
}

void imported_add_sample(struct imported *imported, struct lines *lines, struct imported_key key,
			 struct sample_sum sum)
{
	struct sample_sum *all = &imported->events.at[key.event].all;

	if (folded_size(&imported->profile, &imported->frames) > MAX_LINE_BYTES)
		lines_fail(lines, "the stack's names are longer than the limit of %lu KiB",
			   MAX_LINE_BYTES >> 10);
	if (sum.weight > MAX_TOTAL_WEIGHT - all->weight)
		lines_fail(lines, "the weights add up to more than the limit of 2^60");
	key.time -= key.time % imported->slice;
	key.stack = dict_add(&imported->profile.stacks, imported->frames.at,
			     imported->frames.len * sizeof(uint32_t));
	imported->frames.len = 0;

	struct sample_sum *own = vec_grow_to(&imported->sums, profile_intern(&imported->keys, key));

	*own = (struct sample_sum){ own->samples + sum.samples, own->weight + sum.weight };
	*all = (struct sample_sum){ all->samples + sum.samples, all->weight + sum.weight };
}

const char *unit_of_event(const char *name)
{
	return starts_with(name, "cpu-clock") || starts_with(name, "task-clock") ? UNIT_OF_TIME
										 : "events";
}

bool line_says_nothing(const char *line)
{
	line += strspn(line, " \t");
	return !*line || (*line == '#' && (!line[1] || line[1] == ' ' || line[1] == '\t'));
}
