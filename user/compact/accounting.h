/*
 * Finds out for which samples of a minute the kernel's own accounting was recorded too. `stat`
 * estimates only the rest from samples, and could not tell them apart once they are summed.
 */
#pragma once

#include "model/profile.h"

struct accounted_time {
	uint32_t mark;
	struct time_span span;
};

typedef VEC(struct accounted_time) accounted_times;

struct accounting {
	struct dict subjects;
	VEC(accounted_times) of_subject, of_task;
};

/* The profile holds one minute. */
void accounting_init(struct accounting *accounting, const struct profile *profile);
void accounting_free(struct accounting *accounting);

/* Returns the set of enum task_mark for that task's samples in that slice of time. */
uint32_t accounting_marks(const struct accounting *accounting, uint32_t task,
			  struct time_span slice);
