/* What the parts of the source for archives on disk share. */
#pragma once

#include "archive/catalog.h"
#include "query/source.h"

/* The files of all the selection's folders that may hold part of the span, in order. */
void source_list_files(const struct selection *selection, struct time_span span, catalog *files,
		       name_vec *problems);
