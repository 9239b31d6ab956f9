/* What the parts of the source for archives on disk share. */
#pragma once

#include "source/core/source_kinds.h"
#include "store/archive/catalog.h"

/* The files of all the selection's folders that may hold part of the span, in order. */
void source_list_files(const struct selection *selection, struct time_span span, catalog *files,
		       name_vec *problems);

void files_find_newest(const struct selection *selection, struct metadata *metadata);
bool files_are_growing(const struct selection *selection);
struct time_span files_extent(const struct selection *selection, struct time_span near);
