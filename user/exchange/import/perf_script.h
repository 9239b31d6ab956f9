/* The text of `perf script`, with or without call chains. */
#pragma once

#include "exchange/import/imported.h"

/* Takes the host and the time from a line of `perf script --header`. */
void perf_script_read_comment(const char *line, struct imported *imported);

/* `line` is the first, which has been read. `event` names samples that name none, unless NULL. */
void perf_script_parse(struct lines *lines, char *line, const char *event,
		       struct imported *imported);
