/* Loads the visitor, which is the BPF object in bpf/programs/waits.bpf.c, and runs its rounds. */
#pragma once

#include "base/buf.h"
#include "bpf/abi/waits.h"
#include "record/kernel/sampler.h"

struct visitor {
	struct waits_bpf *skeleton;
	const struct sampler *sampler;
	struct expected_thread *expected; /* shared with BPF */
	int link, round;		  /* `round` is -1 between rounds */
	bool reads_user_memory;
	struct buf unread;
};

/* Returns 0 or a negative errno. Free the visitor either way. */
int visitor_load(struct visitor *visitor, const struct sampler *sampler);
void visitor_free(struct visitor *visitor);

/* The first `expected_count` of visitor->expected must be up to date. */
void visitor_start_round(struct visitor *visitor, size_t expected_count);

static inline bool visitor_is_in_round(const struct visitor *visitor)
{
	return visitor->round >= 0;
}

/* `visit` is NULL for a thread that is as it was expected. */
typedef void visit_taker(void *context, uint32_t tid, const struct visit *visit);

/* Visits the next threads, which takes about a millisecond at most. False ends the round. */
bool visitor_go_on(struct visitor *visitor, bool takes_stacks, visit_taker *take, void *context);
