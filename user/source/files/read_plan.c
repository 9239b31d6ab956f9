#include "source/files/read_plan.h"

#include "base/clock.h"
#include "base/parallel.h"
#include "source/files/rollup.h"

/* Below both of these limits, the files are as quick to read as their rollup. */
#define MIN_FILES_IN_ROLLUP 5
#define MIN_BYTES_IN_ROLLUP (100 << 10)

/* Returns how many of the first files lie in the block, or 0 if one of them is still open. */
static size_t count_in_block(const struct archive_file *files, size_t count, struct time_span block)
{
	size_t inside = 0;

	for (; inside < count && files[inside].minute < block.end; inside++)
		if (files[inside].is_open)
			return 0;
	return inside;
}

static struct read_step plan_next(const struct archive_file *files, size_t count,
				  int64_t last_minute, struct plan_rules rules)
{
	static const int64_t lengths[] = { DAY, 4 * HOUR, HOUR, 10 * MINUTE, MINUTE };

	for (size_t i = 0; i < ARRAY_SIZE(lengths) && files->minute != MINUTE_UNKNOWN; i++) {
		int64_t start = files->minute - files->minute % lengths[i];
		struct read_step step = { files, .block = { start, start + lengths[i] } };

		if (!rules.resolution || lengths[i] > rules.longest_block || last_minute >= start ||
		    rules.resolution % rollup_resolution(rules.kind, lengths[i]) ||
		    span_length(span_overlap(step.block, rules.span)) < lengths[i])
			continue;
		step.file_count = count_in_block(files, count, step.block);
		if (step.file_count &&
		    rollup_name_of(files, step.file_count, step.block, &step.name) &&
		    (step.file_count >= MIN_FILES_IN_ROLLUP ||
		     step.name.bytes_summed >= MIN_BYTES_IN_ROLLUP))
			return step;
	}
	return (struct read_step){ files, 1 };
}

read_plan plan_reads(const struct archive_file *files, size_t count, struct plan_rules rules)
{
	read_plan steps = {};

	for (size_t at = 0; at < count; at += vec_last(&steps).file_count)
		vec_push(&steps, plan_next(files + at, count - at,
					   at ? files[at - 1].minute : MINUTE_UNKNOWN, rules));
	return steps;
}

/* Builds both kinds of rollup together, so that each file is read only once. */
struct builder {
	struct rollup rollups[ROLLUP_KIND_COUNT];
	bool failed;
};

struct built {
	chunk_vec chunks[ROLLUP_KIND_COUNT]; /* empty if a file could not be read */
};

static void built_free(struct built *built)
{
	chunk_vec_free(&built->chunks[ROLLUP_STACKS]);
	chunk_vec_free(&built->chunks[ROLLUP_COARSE]);
}

static struct builder start_building(struct time_span block)
{
	return (struct builder){ { { ROLLUP_STACKS, block }, { ROLLUP_COARSE, block } } };
}

/* Returns the finished rollups, and saves them unless `name` is NULL. */
static struct built finish_building(struct builder *builder, const struct rollup_name *name)
{
	struct built built;

	for (int kind = 0; kind < ROLLUP_KIND_COUNT; kind++) {
		built.chunks[kind] = rollup_finish(&builder->rollups[kind]);
		if (builder->failed)
			chunk_vec_free(&built.chunks[kind]);
		else if (name)
			rollup_cache_save(name, kind, &built.chunks[kind]);
	}
	return built;
}

static unsigned want_all(const void *context, const struct metadata *metadata)
{
	return ALL_SECTIONS;
}

/* A renamed file may hold another time than its name says. Then the block gets no rollup. */
static void add_minute(void *context, struct chunk *chunk)
{
	struct builder *builder = context;
	struct time_span block = builder->rollups->block;

	builder->failed |=
		chunk->metadata.minute < block.start || chunk->metadata.minute >= block.end;
	for (int kind = 0; kind < ROLLUP_KIND_COUNT && !builder->failed; kind++)
		rollup_add(&builder->rollups[kind], chunk);
	chunk_free(chunk);
}

static void add_files(struct builder *builder, const struct read_step *step)
{
	const struct chunk_request request = { want_all, NULL, add_minute, builder };

	for (size_t i = 0; i < step->file_count && !builder->failed; i++) {
		autofree char *problem = NULL;

		if (chunks_read(&step->files[i], &request, &problem))
			builder->failed = true;
	}
}

static void add_built(struct builder *builder, struct built built)
{
	for (int kind = 0; kind < ROLLUP_KIND_COUNT; kind++) {
		builder->failed |= !built.chunks[kind].len;
		vec_each(chunk, &built.chunks[kind])
			rollup_add(&builder->rollups[kind], chunk);
	}
	built_free(&built);
}

static read_plan plan_smaller(const struct read_step *step)
{
	return plan_reads(step->files, step->file_count,
			  (struct plan_rules){ step->block, ROLLUP_STACKS, DAY,
					       span_length(step->block) - 1 });
}

static bool load_both(const struct read_step *step, struct built *built)
{
	bool has_both = span_length(step->block);

	*built = (struct built){};
	for (int kind = 0; kind < ROLLUP_KIND_COUNT && has_both; kind++) {
		has_both = rollup_cache_load(&step->name, kind, &built->chunks[kind]);
		vec_each(chunk, &built->chunks[kind])
			has_both &= stack_list_unpack(&chunk->listed, &chunk->profile);
	}
	if (!has_both)
		built_free(built);
	return has_both;
}

static struct built make_both(const struct read_step *step);

/*
 * Adds a shorter block or a file. A missing rollup of the shorter block is made on the way, unless
 * it would cover a single minute, since those take much room.
 */
static void add_step(struct builder *builder, const struct read_step *step)
{
	struct built built;

	if (load_both(step, &built))
		add_built(builder, built);
	else if (span_length(step->block) > MINUTE)
		add_built(builder, make_both(step));
	else
		add_files(builder, step);
}

static struct built make_both(const struct read_step *step)
{
	struct builder builder = start_building(step->block);
	autovec read_plan smaller = plan_smaller(step);

	vec_each(each, &smaller)
		add_step(&builder, each);
	return finish_building(&builder, &step->name);
}

bool step_load_rollup(const struct read_step *step, enum rollup_kind kind, chunk_vec *chunks)
{
	if (rollup_cache_load(&step->name, kind, chunks))
		return true;

	CLEANUP(built_free) struct built built = make_both(step);

	SWAP(*chunks, built.chunks[kind]);
	return chunks->len;
}

struct large_builder {
	struct builder builder;
	struct time_span block;
	read_plan steps;
	void (*count_files)(void *context, size_t count);
	void *context;
};

static void *load_smaller(void *context, size_t number)
{
	const struct large_builder *large = context;
	struct builder own = start_building(large->block);
	struct built *built = must_calloc(1, sizeof(*built));

	add_step(&own, &large->steps.at[number]);
	*built = finish_building(&own, NULL);
	return built;
}

static void add_smaller(void *context, size_t number, void *made)
{
	struct large_builder *large = context;
	autofree struct built *built = made;

	add_built(&large->builder, *built);
	large->count_files(large->context, large->steps.at[number].file_count);
}

bool step_make_large_rollups(const struct read_step *step,
			     void (*count_files)(void *context, size_t count), void *context)
{
	struct large_builder large = { start_building(step->block), step->block, plan_smaller(step),
				       count_files, context };

	parallel_run(&(struct parallel_work){ large.steps.len, load_smaller, add_smaller, &large });

	struct built built = finish_building(&large.builder, &step->name);

	built_free(&built);
	vec_free(&large.steps);
	return rollup_cache_has(&step->name, ROLLUP_STACKS);
}
