/*
 * Resolves overlapping address ranges. A parser makes a claim, which says that a range has some
 * value, such as a name or an unwind rule. Claims may overlap, since a binary describes its code in
 * several ways. They are resolved into spans, which are sorted and do not overlap.
 */
#pragma once

#include "base/vec.h"
#include "symbolizer/index/format.h"

struct claim {
	uint64_t start, end;
	uint32_t value;
	uint32_t rank;
};

typedef VEC(struct claim) claim_vec;
typedef VEC(struct index_span) span_vec;

/* Adds a claim, unless its range is empty or too long for a span. */
void claims_add(claim_vec *claims, uint64_t start, uint64_t end, uint32_t value, uint32_t rank);

/*
 * Sorts the claims and returns their spans, which the caller frees. Where claims overlap, the
 * highest rank wins, and then the latest start.
 */
span_vec claims_resolve(claim_vec *claims);

/* Sorts the claims, and returns new ones for the ranges where different values overlap. */
claim_vec claims_find_conflicts(claim_vec *claims);

/* Returns the position of the first span that ends after the address, or spans->len. */
size_t spans_search(const span_vec *spans, uint64_t address);

static inline uint64_t span_end(const struct index_span *span)
{
	return span->start + span->size;
}

static inline bool spans_cover(const span_vec *spans, uint64_t address)
{
	size_t found = spans_search(spans, address);

	return found < spans->len && spans->at[found].start <= address;
}
