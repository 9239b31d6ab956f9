/* What the parts of the source for archives on disk share. */
#pragma once

#include "archive/catalog.h"
#include "query/source_kinds.h"

/* The files of all the selection's folders that may hold part of the span, in order. */
void source_list_files(const struct selection *selection, struct time_span span, catalog *files,
		       name_vec *problems);

void files_find_newest(const struct selection *selection, struct summary *summary);
bool files_are_growing(const struct selection *selection);
struct time_span files_extent(const struct selection *selection, struct time_span near);
