/*
 * ClickHouse has neither fnmatch() nor POSIX regular expressions. So it only narrows the names
 * down to those that hold a pattern's plain letters, and the usual code has the last word.
 */
#pragma once

#include "base/buf.h"

/*
 * Appends " AND" and an SQL condition that holds wherever one of the globs or regular expressions
 * matches in `column`, or appends nothing. The letters go in as hex digits.
 */
void needles_add_condition(struct buf *sql, const char *column, const string_vec *patterns);
