/* The flags with which every reading command chooses its archive, its time and its samples. */
#pragma once

#include "cli/flags.h"
#include "query/selection.h"

#define SELECTION_FLAG_COUNT 24

struct selection_flags {
	struct selection selection;
	bool reads_archive; /* a flag was given that makes sense only then */
	int64_t around, window;
	struct flag flags[SELECTION_FLAG_COUNT];
};

/* Like flags_parse(), with these after the command's own. */
char **selection_flags_parse(struct selection_flags *given, struct usage *usage, int argc,
			     char **argv);

static inline void selection_flags_free(struct selection_flags *given)
{
	selection_free(&given->selection);
}
