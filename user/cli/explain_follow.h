/* `explain --follow` prints a line of JSON when a finding starts, and another when it ends. */
#pragma once

#include "cli/flags/selection_flags.h"

/* `page` is the address of the web page, for links. It returns only if the source fails. */
int explain_follow(const struct selection_flags *given, enum time_kind time, const char *page);
