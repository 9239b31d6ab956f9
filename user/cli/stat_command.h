/* `stat -- COMMAND`: runs it, and prints its counts. */
#pragma once

#include "base/mem.h"

struct stat_command {
	char **command;
	const char *events; /* NULL for the usual ones */
	uint32_t runs;
	bool json;
	const char *path;
};

/* Returns the command's exit status. The first run that fails is the last. */
int stat_command(const struct stat_command *request);
