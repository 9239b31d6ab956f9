/* Sums charges by thread, place and slice, and makes a segment's rows of the sums. */
#pragma once

#include "record/sources/waits/account.h"

struct wait_cell {
	uint32_t series, slice;
	int64_t amount;
	uint64_t disk_bytes;
};

/* The sums of one event in one minute. A zeroed struct is empty. */
struct wait_sums {
	struct dict series;
	VEC(size_t) last_cells; /* of each series, plus one */
	VEC(struct wait_cell) cells;
};

/* The minute that charges are added to. All is on the monotonic clock. */
struct summed_minute {
	struct time_span span;
	int64_t slice_ns;
	struct time_span drain; /* what a charge has outside of this is moved into it */
	struct wait_sums *shown, *parked;
};

/* Adds the part of the charge that lies in the minute. Its place must have had its naming. */
void wait_sums_add(const struct summed_minute *minute, const struct charge *charge);

/* Adds the rows to the namer's segment, and empties the sums. `gap` is that between rounds. */
void wait_sums_write(struct wait_sums *sums, const struct wait_places *places, int64_t gap,
		     struct stack_namer *segment);

void wait_sums_free(struct wait_sums *sums);
