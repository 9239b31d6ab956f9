/* Parses the output of `perf script`, with or without call chains. */
#pragma once

#include "exchange/import/imported.h"

/* Notes the host or the time, if this comment line of `perf script --header` gives one. */
void perf_script_read_comment(const char *line, struct imported *imported);

/*
 * Parses `line`, which the caller has read, and all the lines after it. `event`, which may be NULL,
 * is for samples that name no event. Errors are reported through lines_fail().
 */
void perf_script_parse(struct lines *lines, char *line, const char *event,
		       struct imported *imported);
