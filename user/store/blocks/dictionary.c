#include "store/blocks/dictionary.h"

#include <sys/auxv.h>
#include <xxhash.h>

#include "base/text.h"
#include "store/blocks/coding.h"

void dictionary_writer_init(struct dictionary_writer *writer, const struct profile *from)
{
	*writer = (struct dictionary_writer){ .map = { from, &writer->names } };
	profile_init(&writer->names);
}

void dictionary_writer_free(struct dictionary_writer *writer)
{
	profile_free(&writer->names);
	profile_map_free(&writer->map);
	dict_free(&writer->nodes);
	vec_free(&writer->of_frame);
	vec_free(&writer->of_stack);
	vec_free(&writer->branches);
	vec_free(&writer->lengths);
	vec_free(&writer->frames);
}

static uint32_t add_frame(struct dictionary_writer *writer, uint32_t number)
{
	uint32_t *known = vec_grow_to(&writer->of_frame, number);

	if (!*known) {
		struct stack_frame frame = *profile_frame(writer->map.from, number);
		struct module module = { profile_map_string(
			&writer->map, profile_module(writer->map.from, frame.module)->path) };

		frame.text = profile_map_string(&writer->map, frame.text);
		frame.module = profile_intern(&writer->names.modules, module);
		*known = 1 + profile_intern(&writer->names.frames, frame);
	}
	return *known - 1;
}

/* A stack is stored as the node from which it branches off, and the frames that it adds. */
uint32_t dictionary_add_stack(struct dictionary_writer *writer, uint32_t number)
{
	uint32_t *known = vec_grow_to(&writer->of_stack, number);

	if (*known)
		return *known - 1;

	struct stack stack = profile_stack(writer->map.from, number);
	uint32_t old_count = dict_count(&writer->nodes), node = 0, branch = 0;

	for (size_t depth = 0; depth < stack.depth; depth++) {
		struct stack_node child = { node, add_frame(writer, stack.frames[depth]) };

		node = 1 + profile_intern(&writer->nodes, child);
		if (node <= old_count)
			branch = node;
		else
			buf_add_uleb(&writer->frames, child.frame);
	}
	buf_add_uleb(&writer->branches, old_count - branch);
	buf_add_uleb(&writer->lengths, dict_count(&writer->nodes) - old_count);
	*known = ++writer->stack_count;
	return *known - 1;
}

uint32_t dictionary_add_series(struct dictionary_writer *writer, const struct task *task)
{
	struct task series = { .cgroup = profile_map_string(&writer->map, task->cgroup) };

	series.program = profile_map_module(&writer->map, task->program);
	series.owner = profile_map_string(&writer->map, task->owner);
	return profile_intern(&writer->names.tasks, series);
}

void dictionary_encode(const struct dictionary_writer *writer, struct buf *out)
{
	const struct profile *names = &writer->names;

	/* Every profile has the first string and the first module. */
	buf_add_uleb(out, dict_count(&names->strings) - 1);
	for (uint32_t i = 1; i < dict_count(&names->strings); i++)
		add_run(out, profile_string(names, i), dict_key_size(&names->strings, i));
	buf_add_uleb(out, dict_count(&names->modules) - 1);
	for (uint32_t i = 1; i < dict_count(&names->modules); i++) {
		buf_add_uleb(out, profile_module(names, i)->path);
		buf_add_uleb(out, profile_module(names, i)->build_id);
	}
	buf_add_uleb(out, dict_count(&names->frames));
	for (uint32_t i = 0; i < dict_count(&names->frames); i++) {
		buf_add_uleb(out, profile_frame(names, i)->text);
		buf_add_uleb(out, profile_frame(names, i)->module);
	}
	buf_add_uleb(out, dict_count(&names->tasks));
	for (uint32_t i = 0; i < dict_count(&names->tasks); i++) {
		buf_add_uleb(out, profile_task(names, i)->cgroup);
		buf_add_uleb(out, profile_task(names, i)->program);
		buf_add_uleb(out, profile_task(names, i)->owner);
	}
	add_run(out, writer->branches.at, writer->branches.len);
	add_run(out, writer->lengths.at, writer->lengths.len);
	add_run(out, writer->frames.at, writer->frames.len);
}

/* The seed is random for each process, so that no program can pick names that collide. */
static uint64_t print_of_frame(const struct profile *names, struct stack_frame frame)
{
	const char *text = profile_string(names, frame.text);
	const char *path = profile_string(names, profile_module(names, frame.module)->path);
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): that is how the kernel gives it */
	uint64_t seed = XXH3_64bits((const void *)getauxval(AT_RANDOM), 2 * sizeof(seed));

	return XXH3_64bits_withSeed(text, strlen(text),
				    XXH3_64bits_withSeed(path, strlen(path), seed));
}

static void decode_names(struct cursor *from, struct block_dictionary *dictionary)
{
	struct profile *names = &dictionary->names;

	for (uint64_t count = cursor_uleb(from); count && !from->failed; count--) {
		struct cursor text = take_run(from);

		if (is_escaped(text))
			dict_append(&names->strings, text.at, text.left);
		else
			cursor_fail(from);
	}

	uint32_t strings = dict_count(&names->strings);

	for (uint64_t count = cursor_uleb(from); count && !from->failed; count--) {
		struct module module = { take_number(from, strings) };

		module.build_id = take_number(from, strings);
		dict_append(&names->modules, &module, sizeof(module));
	}
	for (uint64_t count = cursor_uleb(from); count && !from->failed; count--) {
		struct stack_frame frame = { take_number(from, strings) };
		size_t length = dict_key_size(&names->strings, frame.text);

		frame.module = take_number(from, dict_count(&names->modules));
		if (length >= FRAME_NAME_SIZE ||
		    strcspn(profile_string(names, frame.text), ";") < length)
			cursor_fail(from);
		dict_append(&names->frames, &frame, sizeof(frame));
		vec_push(&dictionary->frame_prints, print_of_frame(names, frame));
	}
	for (uint64_t count = cursor_uleb(from); count && !from->failed; count--) {
		struct task series = { .cgroup = take_number(from, strings) };

		series.program = take_number(from, dict_count(&names->modules));
		series.owner = take_number(from, strings);
		dict_append(&names->tasks, &series, sizeof(series));
	}
}

static uint64_t chain(uint64_t start, uint64_t frame)
{
	uint64_t print = (start ^ frame) * UINT64_C(0x9e3779b97f4a7c15);

	return print ^ print >> 32;
}

static bool decode_stacks(struct cursor *from, struct block_dictionary *dictionary)
{
	struct cursor branches = take_run(from), lengths = take_run(from), frames = take_run(from);
	autovec u64_vec prints = {};

	vec_push(&dictionary->nodes, (struct stack_node){});
	vec_push(&prints, 0);
	while (branches.left) {
		uint32_t node = prints.len - 1 - take_number(&branches, prints.len);

		for (uint64_t length = cursor_uleb(&lengths); length; length--) {
			uint32_t frame = take_number(&frames, dictionary->frame_prints.len);

			if (frames.failed)
				return false;
			vec_push(&dictionary->nodes, (struct stack_node){ node, frame });
			vec_push(&prints,
				 chain(prints.at[node], dictionary->frame_prints.at[frame]));
			node = prints.len - 1;
		}
		if (!node)
			return false;
		vec_push(&dictionary->leaves, node);
		vec_push(&dictionary->stack_prints, prints.at[node]);
	}
	return !branches.failed && !lengths.failed;
}

bool dictionary_decode(struct cursor from, struct block_dictionary *dictionary)
{
	*dictionary = (struct block_dictionary){};
	profile_init(&dictionary->names);
	decode_names(&from, dictionary);
	return !from.failed && decode_stacks(&from, dictionary) && !from.failed;
}

void block_dictionary_free(struct block_dictionary *dictionary)
{
	profile_free(&dictionary->names);
	vec_free(&dictionary->nodes);
	vec_free(&dictionary->leaves);
	vec_free(&dictionary->frame_prints);
	vec_free(&dictionary->stack_prints);
	profile_map_free(&dictionary->map);
	vec_free(&dictionary->copies);
	vec_free(&dictionary->scratch);
}

static struct profile_map *map_to(struct block_dictionary *dictionary, struct stack_taker *to)
{
	dictionary->map.from = &dictionary->names;
	dictionary->map.to = to->profile;
	return &dictionary->map;
}

static uint32_t add_to_taker(struct block_dictionary *dictionary, uint32_t stack,
			     struct stack_taker *to)
{
	struct profile_map *map = map_to(dictionary, to);
	u32_vec *frames = &dictionary->scratch;

	frames->len = 0;
	for (uint32_t node = dictionary->leaves.at[stack]; node;
	     node = dictionary->nodes.at[node].parent)
		vec_push(frames, profile_map_frame(map, dictionary->nodes.at[node].frame));
	for (size_t i = 0; i < frames->len / 2; i++)
		SWAP(frames->at[i], frames->at[frames->len - 1 - i]);
	return dict_add(&to->profile->stacks, frames->at, frames->len * sizeof(*frames->at));
}

uint32_t dictionary_copy_stack(struct block_dictionary *dictionary, uint32_t stack,
			       struct stack_taker *to)
{
	uint32_t *copy = vec_grow_to(&dictionary->copies, stack);
	uint64_t print = dictionary->stack_prints.at[stack];

	*copy = *copy ?: (uintptr_t)idmap_get(&to->known, print);
	if (!*copy) {
		*copy = 1 + add_to_taker(dictionary, stack, to);
		/* NOLINTNEXTLINE(performance-no-int-to-ptr): it is never followed */
		idmap_put(&to->known, print, (void *)(uintptr_t)*copy);
	}
	return *copy - 1;
}

struct task dictionary_copy_task(struct block_dictionary *dictionary, struct task task,
				 struct stack_taker *to)
{
	struct profile_map *map = map_to(dictionary, to);

	task.cgroup = profile_map_string(map, task.cgroup);
	task.program = profile_map_module(map, task.program);
	task.owner = profile_map_string(map, task.owner);
	return task;
}
