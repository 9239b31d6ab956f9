/* Tells from a thread's state and stack what it waits for. */
#pragma once

#include "bpf/abi/waits.h"
#include "model/waits.h"

struct verdict {
	enum wait_reason reason;
	/* Idle threads wait like this too, so it counts as blocked only for a while. */
	bool lapses;
};

/* Caches what each frame of one profile says. A zeroed one is ready for use. */
struct reason_finder {
	u32_vec roles;
	u64_vec rules; /* a bit for each that the frame matches */
};

/* The stack is a thread's name and its frames, without a leaf for the reason. */
struct verdict reason_find(struct reason_finder *finder, const struct profile *profile,
			   struct stack stack, const struct wait_place *place);

/* The reason as far as the state alone tells it. */
enum wait_reason reason_of_state(const struct wait_place *place);

void reason_finder_free(struct reason_finder *finder);
