/*
 * Works out where the kernel maps all of RAM, so that the visitor can follow page tables. The
 * kernel tells no program, and moves the place at each boot. Every step is checked against what
 * this process knows of itself, and the result by reading this process's own memory through it.
 */
#pragma once

#include <stdbool.h>

#include "bpf/abi/waits.h"

/* The `survey` program of bpf/programs/survey.h, and its variables. */
struct surveyor {
	int program;
	const struct kernel_survey *survey;
	const __u64 *word;
	struct direct_map *map;
};

/* Fills in surveyor->map. If it cannot, it leaves that all zeroes and returns false. */
bool direct_map_find(const struct surveyor *surveyor);
