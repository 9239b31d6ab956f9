#include "source/files/shared_block.h"

int shared_block_open(const char *day, struct time_span span, struct shared_block **opened)
{
	*opened = must_malloc(sizeof(**opened));
	**opened = (struct shared_block){ .holders = 1, .lock = PTHREAD_MUTEX_INITIALIZER };
	return block_open(day, span, &(*opened)->block);
}

struct shared_block *shared_block_hold(struct shared_block *shared)
{
	shared->holders++;
	return shared;
}

void shared_block_release(struct shared_block *shared)
{
	if (--shared->holders)
		return;
	for (int kind = 0; kind < DICTIONARY_COUNT; kind++)
		block_dictionary_free(&shared->dictionaries[kind]);
	block_close(&shared->block);
	free(shared->wanted_stacks);
	free(shared->wanted_series);
	free(shared);
}

void shared_block_report(struct shared_block *shared, name_vec *problems)
{
	if (!shared->is_reported)
		vec_push(problems,
			 must_asprintf("%s is damaged%s", shared->block.path,
				       shared->block.is_thinned
					       ? ", and cannot be made again, since it is thinned"
					       : ". Its minutes or other blocks are read instead. "
						 "`flamelog compact` makes it again"));
	shared->is_reported = true;
}
