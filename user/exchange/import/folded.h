/* Folded stacks: frames with `;` between them, then a weight. */
#pragma once

#include "exchange/import/imported.h"

/* The lines of a differential file end in two counts. */
enum folded_column {
	COLUMN_UNSTATED,
	COLUMN_BEFORE,
	COLUMN_AFTER,
	COLUMN_ONLY,
};

/* Whether it ends in a number, after white space. */
bool folded_has_weight(const char *line);

/* `line` is the first, and has been read. The weights are of `event`, or samples if it is NULL. */
void folded_parse(struct lines *lines, char *line, const char *event, enum folded_column column,
		  struct imported *imported);
