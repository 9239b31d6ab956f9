#include "ship/clickhouse/entries.h"

#include <xxhash.h>

static bool is_known(const struct entries *entries, uint64_t id)
{
	return dict_find(&entries->known, &id, sizeof(id)) != DICT_MISSING;
}

uint64_t entries_add(struct entries *entries, const void *bytes, size_t size)
{
	uint64_t id = XXH3_64bits(bytes, size);

	if (!is_known(entries, id))
		dict_add(&entries->pending, bytes, size);
	return id;
}

void entries_set_month(struct entries *entries, uint32_t month)
{
	if (month != entries->month)
		dict_free(&entries->known);
	entries->month = month;
}

static void add_row(const struct entries *entries, uint32_t number, uint64_t id,
		    struct block *block)
{
	struct cursor rest = cursor_over(dict_key(&entries->pending, number),
					 dict_key_size(&entries->pending, number));

	block_add(block, entries->month, id);
	if (entries->table == TABLE_STACKS) {
		block_add(block, cursor_uint(&rest, sizeof(uint64_t)));
		block_add_array(block, rest.at, rest.left / sizeof(uint64_t));
		return;
	}
	while (rest.left)
		block_add_text(block, cursor_string(&rest));
}

static void learn_known(struct entries *entries, const u64_vec *ids, struct clickhouse *client)
{
	clickhouse_attach(client, "ids", ids);

	autoanswer struct answer answer =
		clickhouse_select(client, "SELECT id FROM %s WHERE month = %u AND id IN ids",
				  fleet_tables[entries->table].name, entries->month);

	while (answer.rest.left)
		dict_add(&entries->known, &(uint64_t){ answer_number(&answer) }, sizeof(uint64_t));
}

void entries_send(struct entries *entries, struct clickhouse *client)
{
	const struct dict *pending = &entries->pending;
	autovec u64_vec ids = {};
	struct block block;

	for (uint32_t number = 0; number < dict_count(pending); number++)
		vec_push(&ids,
			 XXH3_64bits(dict_key(pending, number), dict_key_size(pending, number)));
	if (ids.len)
		learn_known(entries, &ids, client);
	block_init(&block, entries->table);
	vec_each(id, &ids) {
		if (!is_known(entries, *id))
			add_row(entries, id - ids.at, *id, &block);
		dict_add(&entries->known, id, sizeof(*id));
	}
	clickhouse_insert(client, &block);
	dict_free(&entries->pending);
	if (client->problem || dict_count(&entries->known) > entries->max_known)
		dict_free(&entries->known);
}

void entries_free(struct entries *entries)
{
	dict_free(&entries->pending);
	dict_free(&entries->known);
}
