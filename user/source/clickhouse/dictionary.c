/* Any host of the fleet can write to these tables, so their text is escaped again as it is read. */
#include "source/clickhouse/dictionary.h"

#include "base/text.h"

/* One query, for the IDs that have been wanted since the last one. */
struct fetch {
	struct wanted_ids *wanted;
	const char *table;
	struct answer answer;
	VEC(bool) was_found;
};

void dictionary_free(struct dictionary *dictionary)
{
	dict_free(&dictionary->stack_ids.ids);
	dict_free(&dictionary->name_ids.ids);
	dict_free(&dictionary->origin_ids.ids);
	vec_free(&dictionary->stacks);
	vec_free(&dictionary->names);
	vec_free(&dictionary->origins);
}

static struct fetch start_fetch(struct dictionary *dictionary, struct wanted_ids *wanted,
				enum fleet_table_number table, const char *columns)
{
	struct fetch fetch = { wanted, fleet_tables[table].name, { .client = dictionary->client } };
	autovec u64_vec ids = {};

	for (uint32_t number = wanted->loaded; number < dict_count(&wanted->ids); number++) {
		vec_push(&ids, *(const uint64_t *)dict_key(&wanted->ids, number));
		vec_push(&fetch.was_found, false);
	}
	if (!ids.len)
		return fetch;
	clickhouse_attach(dictionary->client, "ids", &ids);
	fetch.answer = (table == TABLE_STACKS ? clickhouse_select_columns : clickhouse_select)(
		dictionary->client, "SELECT id, %s FROM %s WHERE %s AND id IN ids", columns,
		fetch.table, dictionary->months);
	return fetch;
}

/* Returns the number of a row's ID, or DICT_MISSING if the row is a duplicate. */
static uint32_t take_id(struct fetch *fetch, uint64_t id)
{
	uint32_t number = dict_find(&fetch->wanted->ids, &id, sizeof(id));
	size_t place = number - fetch->wanted->loaded;

	if (place >= fetch->was_found.len || fetch->was_found.at[place])
		return DICT_MISSING;
	fetch->was_found.at[place] = true;
	return number;
}

static void finish_fetch(struct fetch *fetch)
{
	size_t missing = 0;

	vec_each(was_found, &fetch->was_found)
		missing += !*was_found;
	if (missing)
		clickhouse_fail(fetch->answer.client,
				"the table %s lacks %zu row%s that the samples refer to. A shard "
				"may have lost its data",
				fetch->table, missing, plural(missing));
	fetch->wanted->loaded += fetch->was_found.len;
	answer_free(&fetch->answer);
	vec_free(&fetch->was_found);
}

static uint32_t read_module(struct answer *answer, struct profile *profile)
{
	autobuf struct buf path = {}, build_id = {};

	answer_text(answer, &path);
	return profile_add_module(profile, path.at, answer_text(answer, &build_id));
}

static void load_names(struct dictionary *dictionary)
{
	CLEANUP(finish_fetch)
	struct fetch fetch =
		start_fetch(dictionary, &dictionary->name_ids, TABLE_NAMES, "text, path, build_id");
	autobuf struct buf text = {};

	while (fetch.answer.rest.left) {
		uint32_t number = take_id(&fetch, answer_number(&fetch.answer));
		struct stack_frame name = { profile_add_string(dictionary->profile,
							       answer_text(&fetch.answer, &text)) };

		name.module = read_module(&fetch.answer, dictionary->profile);
		if (number != DICT_MISSING)
			*vec_grow_to(&dictionary->names, number) = name;
	}
}

char *origin_columns(void)
{
	struct buf columns = {};

	for (const struct fleet_column *column = fleet_tables[TABLE_ORIGINS].columns; column->name;
	     column++)
		if (streq(column->type, "String"))
			buf_printf(&columns, "%s%s", columns.len ? ", " : "", column->name);
	return columns.at;
}

struct task origin_read(struct answer *answer, struct profile *profile)
{
	autobuf struct buf text = {};
	struct task task = { .cgroup = profile_add_string(profile, answer_text(answer, &text)) };
	uint32_t names[ID_FIELD_COUNT];
	struct cgroup_owner owner;

	task.program = read_module(answer, profile);
	for (int field = 0; field < ID_FIELD_COUNT; field++)
		names[field] = profile_add_string(profile, answer_text(answer, &text));
	for (int field = 0; field < ID_FIELD_COUNT; field++)
		owner.of[field] = profile_string(profile, names[field]);
	task.owner = owner_to_string(&owner, profile);
	return task;
}

static void load_origins(struct dictionary *dictionary)
{
	autofree char *columns = origin_columns();
	CLEANUP(finish_fetch)
	struct fetch fetch =
		start_fetch(dictionary, &dictionary->origin_ids, TABLE_ORIGINS, columns);

	while (fetch.answer.rest.left) {
		uint32_t number = take_id(&fetch, answer_number(&fetch.answer));
		struct task origin = origin_read(&fetch.answer, dictionary->profile);

		if (number != DICT_MISSING)
			*vec_grow_to(&dictionary->origins, number) = origin;
	}
}

/* Stacks hold millions of frames but few names, so a cache saves nearly all the hashing. */
struct name_cache {
	struct cached_name {
		uint64_t id;
		uint32_t number_plus_one;
	} slots[1 << 15];
};

static uint32_t want_name(struct dictionary *dictionary, struct name_cache *cache, uint64_t id)
{
	struct cached_name *slot = &cache->slots[id % ARRAY_SIZE(cache->slots)];

	if (slot->id != id || !slot->number_plus_one)
		*slot = (struct cached_name){ id, 1 + dictionary_want(&dictionary->name_ids, id) };
	return slot->number_plus_one - 1;
}

static void list_block(struct dictionary *dictionary, struct fetch *fetch, struct name_cache *cache,
		       u32_vec *listed)
{
	struct answer *answer = &fetch->answer;
	uint32_t rows = answer_block(answer);
	struct cursor ids = answer_column(answer, rows);
	struct cursor comms = answer_column(answer, rows);
	struct cursor ends = answer_column(answer, rows);

	for (uint64_t start = 0, end; ends.left && !answer->rest.failed; start = end) {
		uint32_t number = take_id(fetch, cursor_uint(&ids, sizeof(uint64_t)));
		uint64_t id = cursor_uint(&comms, sizeof(id));

		end = cursor_uint(&ends, sizeof(end));

		uint32_t depth = end - start;
		const char *frames = cursor_take(&answer->rest, depth * sizeof(id));

		if (number == DICT_MISSING || answer->rest.failed)
			continue;
		vec_reserve(listed, 3 + (size_t)depth);
		vec_push(listed, number);
		vec_push(listed, 1 + depth);
		vec_push(listed, want_name(dictionary, cache, id));
		for (uint32_t i = 0; i < depth; i++) {
			memcpy(&id, frames + i * sizeof(id), sizeof(id));
			listed->at[listed->len++] = want_name(dictionary, cache, id);
		}
	}
}

/* Returns a flat list that has each stack's number, its depth, and the numbers of its names. */
static u32_vec fetch_stacks(struct dictionary *dictionary)
{
	CLEANUP(finish_fetch)
	struct fetch fetch =
		start_fetch(dictionary, &dictionary->stack_ids, TABLE_STACKS, "comm, frames");
	autofree struct name_cache *cache = must_calloc(1, sizeof(*cache));
	u32_vec listed = {};

	while (fetch.answer.rest.left)
		list_block(dictionary, &fetch, cache, &listed);
	return listed;
}

static uint32_t frame_of(struct dictionary *dictionary, uint32_t name)
{
	struct stack_frame frame = *vec_grow_to(&dictionary->names, name);
	const char *text = profile_string(dictionary->profile, frame.text);

	if (strchr(text, ';') || strlen(text) >= FRAME_NAME_SIZE)
		return profile_add_frame(dictionary->profile, text, FRAME_USER, frame.module);
	return profile_intern(&dictionary->profile->frames, frame);
}

void dictionary_load(struct dictionary *dictionary)
{
	autovec u32_vec listed = fetch_stacks(dictionary),
			of_name = {}; /* `of_name` has frames plus one */

	load_names(dictionary);
	load_origins(dictionary);
	for (size_t at = 0; at < listed.len; at += 2 + listed.at[at + 1]) {
		uint32_t depth = listed.at[at + 1], *frames = &listed.at[at + 2];

		for (uint32_t i = 0; i < depth; i++) {
			uint32_t *known = vec_grow_to(&of_name, frames[i]);

			*known = *known ?: 1 + frame_of(dictionary, frames[i]);
			frames[i] = *known - 1;
		}
		*vec_grow_to(&dictionary->stacks, listed.at[at]) =
			dict_add(&dictionary->profile->stacks, frames, depth * sizeof(*frames));
	}
}
