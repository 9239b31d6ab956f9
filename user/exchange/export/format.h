/*
 * An export format is one way in which `flamelog export` can write a selection for other tools.
 * The --format flag, its help and errors, the choice by a file's name, and the server's
 * /download/ routes are all made from the table of formats.
 *
 * To add a format:
 *   1. Copy folded.c, the shortest one, and name its variable NAME_format.
 *   2. Add the row FORMAT(NAME) to table.c.
 */
#pragma once

#include "analysis/stacks/labelled.h"

#define MAX_FORMAT_EXTENSIONS 2

/* What a format is given to write. The selection has been read once, and it has samples. */
struct export_input {
	const struct selection *selection;
	const char *weight; /* The name of what the samples are weighed by, such as "cpu". */
	const struct totals *totals;
	const struct labelled_sums *labelled; /* This is empty unless the format needs_labels. */
};

struct export_format {
	const char *name;  /* The value of --format. */
	const char *title; /* What `flamelog --help` calls it. */
	/* An output file whose name has one of these endings, such as ".csv", gets this format. */
	const char *extensions[MAX_FORMAT_EXTENSIONS];
	bool is_binary;	   /* It is not written to a terminal. */
	bool needs_labels; /* It needs sums by host, process and owner, which take longer. */
	/* If both of these are set, `flamelog serve` offers it as /download/DOWNLOAD_NAME. */
	const char *download_name, *content_type;
	/* Returns 0, or a negative errno after logging why. The caller checks `out` for errors. */
	int (*write)(const struct export_input *input, FILE *out);
};
