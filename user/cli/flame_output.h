/* The flags and the output step that `flame` and `diff -o` share. */
#pragma once

#include "cli/flags/flags.h"
#include "view/flame/flame.h"

struct flame_output {
	const char *path, *title, *search;
	uint32_t width, frames;
	bool is_reversed;
	struct choice format;
	struct flag flags[7];
};

/* Sets the defaults, and fills in `flags` for the command to add to its usage. */
void flame_output_init(struct flame_output *output, const char *title);

/* Exits if the parsed flags are out of range or do not go together. */
void flame_output_check(const struct flame_output *output, const struct usage *usage);

/* Builds the call tree of the flame's totals, and writes the picture. Returns the exit status. */
int flame_output_write(const struct flame_output *output, struct flame *flame);
