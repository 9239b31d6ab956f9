/* The files of the web page, which are built into the program. */
#pragma once

#include "base/mem.h"

struct page_file {
	const char *path, *content_type;
	const char *start, *end;
};

/* NULL if there is none at that path, or if the program was built without the page. */
const struct page_file *page_find(const char *path);

extern const bool page_is_built;
