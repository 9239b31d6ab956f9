/* Implements `stat -- COMMAND`, which runs a command and prints its perf counters. */
#pragma once

#include "base/mem.h"

struct stat_command {
	char **command;
	const char *events; /* NULL chooses the default counters. */
	uint32_t runs;
	bool json;
	const char *path;
};

/* Runs the command until `runs` are done or one fails, and returns its last exit status. */
int stat_command(const struct stat_command *request);
