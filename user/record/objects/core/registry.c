#include "record/objects/core/registry.h"

#include "base/vec.h"

void *registry_add(struct registry *registry, uint64_t key, const struct entry_type *type,
		   size_t size)
{
	struct entry *entry = must_calloc(1, size);

	*entry = (struct entry){
		.key = key, .type = type, .bytes = size, .used_in = registry->batch
	};
	idmap_put(&registry->entries, key, entry);
	return entry;
}

void *registry_revive(struct registry *registry, uint64_t key)
{
	struct entry *entry = registry_get(registry, key);

	if (entry) {
		entry->forgotten_in = 0;
		entry->used_in = registry->batch;
	}
	return entry;
}

void registry_ask_again(const struct registry *registry, uint64_t key)
{
	registry->remove_mark(registry->marks, key);
}

static void forget(struct registry *registry, struct entry *entry)
{
	registry_ask_again(registry, entry->key);
	if (entry->type->forget)
		entry->type->forget(entry);
	entry->forgotten_in = registry->batch;
}

static bool free_if_unreferenced(void *value, void *written)
{
	struct entry *entry = value;

	if (!entry->forgotten_in || entry->forgotten_in > *(uint64_t *)written)
		return false;
	if (entry->type->destroy)
		entry->type->destroy(entry);
	free(entry);
	return true;
}

static int compare_oldest_first(const void *a, const void *b, void *context)
{
	return COMPARE((*(struct entry *const *)a)->used_in, (*(struct entry *const *)b)->used_in);
}

void registry_sweep(struct registry *registry, uint64_t written)
{
	autovec VEC(struct entry *) live = {};
	struct entry *entry;
	uint64_t bytes = 0;

	idmap_sweep(&registry->entries, free_if_unreferenced, &written);
	idmap_each(entry, &registry->entries) {
		if (entry->forgotten_in || entry->is_pinned)
			continue;
		if ((int64_t)(registry->batch - entry->used_in - 1) * registry->batch_ns >
		    entry->type->idle_limit_ns) {
			forget(registry, entry);
		} else {
			vec_push(&live, entry);
			bytes += entry->bytes;
		}
	}
	registry->bytes = bytes;
	if (live.len <= registry->max_entries && bytes <= registry->max_bytes)
		return;

	/* Going well below the limits saves a sort at each of the next drains. */
	vec_sort(&live, compare_oldest_first, NULL);
	for (size_t i = 0, count = live.len; i < live.len; i++) {
		bool are_too_many = count > registry->max_entries / 4 * 3;

		entry = live.at[i];
		if (!are_too_many && bytes <= registry->max_bytes / 4 * 3)
			break;
		if (!are_too_many && entry->type->stays_while_used && entry->used_in >= written)
			continue;
		registry->was_short |= !are_too_many;
		bytes -= entry->bytes;
		count--;
		forget(registry, entry);
	}
}

void registry_free(struct registry *registry)
{
	struct entry *entry;

	idmap_each(entry, &registry->entries)
		entry->forgotten_in = 1;
	idmap_sweep(&registry->entries, free_if_unreferenced, &(uint64_t){ 1 });
	idmap_free(&registry->entries);
}
