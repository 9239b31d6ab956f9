/* The settings that go with each query, whatever the server's own defaults are. */
#pragma once

#include "base/buf.h"

enum statement_kind {
	STATEMENT_OTHER = 1 << 0,
	STATEMENT_INSERT = 1 << 1,
	STATEMENT_SMALL_INSERT = 1 << 2, /* one of many from all over the fleet */
};

/*
 * Appends a NAME=VALUE for each setting. `release` is the first number of the server's version, or
 * 0 if that is not known. A setting that the URL has is left out, unless answers depend on it.
 */
void settings_add(string_vec *parameters, enum statement_kind kind, unsigned release,
		  const char *url);
