/* What the parts of the source for archives on disk share. */
#pragma once

#include "source/core/kind.h"
#include "store/archive/catalog.h"

/* The files of all the selection's folders that may hold part of the span, in order. */
void source_list_files(const struct selection *selection, struct time_span span, catalog *files,
		       name_vec *problems);

int files_find_newest(const struct selection *selection, struct metadata *metadata);
int files_are_growing(const struct selection *selection, bool *is_growing);
int files_extent(const struct selection *selection, struct time_span near,
		 struct time_span *extent);
