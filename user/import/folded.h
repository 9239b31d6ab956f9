/* Folded stacks: frames with `;` between them, then a weight. */
#pragma once

#include "import/imported.h"

/* Whether it ends in a number, after white space. */
bool folded_has_weight(const char *line);

/* `line` is the first, which has been read. The weights are of `event`, or samples if it is NULL.
 */
void folded_parse(struct lines *lines, char *line, const char *event, struct imported *imported);
