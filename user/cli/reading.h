/* What all reading commands share: the selection's flags, the summing, and the output file. */
#pragma once

#include "cli/flags.h"
#include "query/totals.h"

#define SELECTION_FLAG_COUNT 16

struct reading {
	struct selection selection;
	const char *weight;
	int64_t around, window;
	struct flag flags[SELECTION_FLAG_COUNT];
	struct totals totals;
};

/* Parses the command's own flags, and the selection's. For bad usage it exits. */
void reading_parse(struct reading *reading, struct usage *usage, int argc, char **argv);

/* Sums the selection, and tells what was read. False, after saying why, if it is empty. */
bool reading_load(struct reading *reading, bool by_line);

void reading_free(struct reading *reading);

/* Standard output for NULL or "-". These log their errors. */
FILE *output_open(const char *path);
int output_close(FILE *out, const char *path);
