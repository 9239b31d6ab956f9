/*
 * Claims on address ranges, which may overlap, and their resolution into spans
 * that do not. Symbols, lines, inlined calls and unwind rules all go this way.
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

/* Empty and absurdly long ranges are dropped. */
void claims_add(claim_vec *claims, uint64_t start, uint64_t end, uint32_t value, uint32_t rank);

/* Where claims overlap, the highest rank wins, then the latest start. Sorts the claims. */
span_vec claims_resolve(claim_vec *claims);

/* Claims for where two with different values overlap. Sorts the claims. */
claim_vec claims_find_conflicts(claim_vec *claims);

/* The number of the first span that ends after the address; spans->len if none does. */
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
