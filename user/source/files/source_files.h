/* The calls that the files of the source for archives on disk share with each other. */
#pragma once

#include "source/core/kind.h"
#include "store/archive/catalog.h"

/*
 * Lists and sorts the files in the selection's folders that may hold samples from the span. It adds
 * a sentence to `problems` for each folder that cannot be read.
 */
void source_list_files(const struct selection *selection, struct time_span span, catalog *files,
		       name_vec *problems);

/* These implement struct source_kind. They never fail. */
int files_find_newest(const struct selection *selection, struct metadata *metadata);
int files_are_growing(const struct selection *selection, bool *is_growing);
struct time_span files_widen(const struct selection *selection, const struct source_reader *reader);
bool files_estimate(const struct selection *selection, const struct source_reader *reader,
		    struct source_effort *effort);
int files_extent(const struct selection *selection, struct time_span near,
		 struct time_span *extent);
