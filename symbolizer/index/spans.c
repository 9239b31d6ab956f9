#include "symbolizer/index/spans.h"

typedef VEC(const struct claim *) claim_heap;

void claims_add(claim_vec *claims, uint64_t start, uint64_t end, uint32_t value, uint32_t rank)
{
	if (start < end && end - start <= UINT32_MAX)
		vec_push(claims, (struct claim){ start, end, value, rank });
}

static int compare_starts(const void *a, const void *b, void *context)
{
	return COMPARE(((const struct claim *)a)->start, ((const struct claim *)b)->start);
}

claim_vec claims_find_conflicts(claim_vec *claims)
{
	struct claim longest = {};
	uint64_t rival_end = 0; /* the furthest end among claims whose value differs from it */
	claim_vec conflicts = {};

	vec_sort(claims, compare_starts, NULL);
	vec_each(claim, claims) {
		bool is_rival = claim->value != longest.value;

		claims_add(&conflicts, claim->start,
			   MIN(claim->end, is_rival ? longest.end : rival_end), 0, 0);
		if (is_rival)
			rival_end = MAX(rival_end, MIN(claim->end, longest.end));
		if (claim->end > longest.end)
			longest = *claim;
	}
	return conflicts;
}

static bool beats(const struct claim *a, const struct claim *b)
{
	return a->rank != b->rank ? a->rank > b->rank : a > b;
}

static void heap_push(claim_heap *heap, const struct claim *claim)
{
	size_t at = heap->len;

	vec_push(heap, claim);
	for (; at && beats(claim, heap->at[(at - 1) / 2]); at = (at - 1) / 2)
		heap->at[at] = heap->at[(at - 1) / 2];
	heap->at[at] = claim;
}

static void heap_pop(claim_heap *heap)
{
	const struct claim *last = heap->at[--heap->len];
	size_t at = 0;

	for (size_t child; (child = 2 * at + 1) < heap->len; at = child) {
		child += child + 1 < heap->len && beats(heap->at[child + 1], heap->at[child]);
		if (!beats(heap->at[child], last))
			break;
		heap->at[at] = heap->at[child];
	}
	heap->at[at] = last;
}

span_vec claims_resolve(claim_vec *claims)
{
	autovec claim_heap open = {};
	const struct claim *last_winner = NULL;
	span_vec spans = {};
	uint64_t at = 0;

	vec_sort(claims, compare_starts, NULL);
	for (size_t next = 0; next < claims->len || open.len;) {
		if (!open.len)
			at = claims->at[next].start;
		while (next < claims->len && claims->at[next].start == at)
			heap_push(&open, &claims->at[next++]);

		const struct claim *winner = open.at[0];
		uint64_t until =
			MIN(winner->end, next < claims->len ? claims->at[next].start : UINT64_MAX);

		if (winner == last_winner)
			vec_last(&spans).size += until - at;
		else
			vec_push(&spans, (struct index_span){ at, until - at, winner->value });
		last_winner = winner;
		at = until;
		while (open.len && open.at[0]->end <= at)
			heap_pop(&open);
	}
	return spans;
}

size_t spans_search(const span_vec *spans, uint64_t address)
{
	size_t low = 0, high = spans->len;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (span_end(&spans->at[middle]) <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}
