/* The flags and the file of a command that draws a flame graph. */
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

void flame_output_init(struct flame_output *output, const char *title);

/* For bad usage it exits. */
void flame_output_check(const struct flame_output *output, const struct usage *usage);

/* Fills in the flame's tree and looks. Returns the exit status. */
int flame_output_write(const struct flame_output *output, struct flame *flame);
