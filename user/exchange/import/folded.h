/* Parses folded stacks. Each line has frames with `;` between them, and then a weight. */
#pragma once

#include "exchange/import/imported.h"

/* Says which count to use when lines end in two, as those of a differential file do. */
enum folded_column {
	COLUMN_UNSTATED,
	COLUMN_BEFORE,
	COLUMN_AFTER,
	COLUMN_ONLY,
};

/* Returns whether the line ends in white space and a number. */
bool folded_has_weight(const char *line);

/*
 * Parses `line`, which the caller has read, and all the lines after it. The weights count `event`,
 * or samples if that is NULL. Errors are reported through lines_fail().
 */
void folded_parse(struct lines *lines, char *line, const char *event, enum folded_column column,
		  struct imported *imported);
