/* The files of the web page, which are built into the program. */
#pragma once

#include "base/mem.h"

struct page_file {
	const char *path, *content_type;
	const char *start, *end;
};

/* Returns the file for a URL's path, or NULL if there is none or the build left the page out. */
const struct page_file *page_find(const char *path);

extern const bool page_is_built;
