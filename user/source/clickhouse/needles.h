/*
 * Lets ClickHouse prefilter names by a glob or a regular expression, although it has neither
 * fnmatch() nor POSIX regular expressions. A needle is a run of plain characters that every match
 * must contain, such as "nginx" for "nginx*". The server returns the names that contain a needle,
 * and the caller then applies the real pattern to them.
 */
#pragma once

#include "base/buf.h"

/*
 * Appends " AND" and an SQL condition that holds at least wherever one of the patterns matches
 * `column`. It appends nothing if a pattern has no needle. Needles are written as hex digits, so
 * they cannot inject SQL.
 */
void needles_add_condition(struct buf *sql, const char *column, const string_vec *patterns);
