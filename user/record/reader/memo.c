#include "record/reader/reader.h"

#define MAX_MEMO_BYTES (16U << 20)

static bool free_list(void *list, void *unused)
{
	vec_free((u32_vec *)list);
	free(list);
	return true;
}

void memo_free(struct memo *memo)
{
	idmap_sweep(&memo->lists, free_list, NULL);
	idmap_free(&memo->lists);
	*memo = (struct memo){};
}

u32_vec *inquiry_recall(const struct inquiry *inquiry, uint64_t key)
{
	return idmap_get(&inquiry->memo->lists, key + inquiry->process);
}

u32_vec *inquiry_remember(const struct inquiry *inquiry, uint64_t key, u32_vec list)
{
	struct memo *memo = inquiry->memo;
	u32_vec *kept = memcpy(must_malloc(sizeof(list)), &list, sizeof(list));

	if (memo->bytes > MAX_MEMO_BYTES)
		memo_free(memo);
	memo->bytes += sizeof(list) + list.cap * sizeof(*list.at);
	/* A list from a failed read goes where no key finds it. */
	idmap_put(&memo->lists, inquiry->memory->failed ? (uintptr_t)kept : key + inquiry->process,
		  kept);
	return kept;
}
