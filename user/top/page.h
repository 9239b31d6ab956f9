/* Computes a page of `top`, which is one list for one window of time, as lines of text. */
#pragma once

#include "analysis/core/totals.h"

enum page_kind {
	PAGE_FUNCTIONS,
	PAGE_PROCESSES,
	PAGE_THREADS,
	PAGE_PODS,
	PAGE_CALLERS,
	PAGE_INSTRUCTIONS,
	PAGE_KIND_COUNT,
};

#define LIST_PAGE_COUNT (PAGE_PODS + 1)
#define PAGE_NAME_SIZE (FRAME_NAME_SIZE + PATH_MAX)

/* Says which page to compute, and which process, pod or function to narrow it to. */
struct page_request {
	enum page_kind kind;
	uint32_t pid, tid;
	char pod[PAGE_NAME_SIZE], function[PAGE_NAME_SIZE]; /* Both are IDs. */
};

struct page_line {
	char *text;
	/*
	 * These say what the line is about, so that Enter can open it. They are 0 or NULL if
	 * unknown.
	 */
	uint32_t pid, tid;
	char *pod;
	char *function; /* An ID. Its name follows the text, as much of it as fits. */
};

struct page {
	char *facts;
	char *heading;
	VEC(struct page_line) lines;
	size_t first_of_interest; /* The line on which the cursor starts. */
	char *notice;		  /* A warning, or the reason why there are no lines, or NULL. */
};

/* Reads the selection into a page. Returns 0 or SOURCE_FAILED. Free the page either way. */
MUST_CHECK int page_compute(const struct selection *selection, const char *weight,
			    const struct page_request *request, struct page *page);
void page_free(struct page *page);
