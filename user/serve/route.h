/* What the server can be asked. Each answer is the output of a command, run for that request. */
#pragma once

#include "base/io.h"

/* The lists are words with spaces between them. A parameter is the flag of the same name. */
struct route {
	const char *path;
	const char *command;
	int (*run)(int argc, char **argv);
	const char *fixed_flags;
	const char *values, *switches; /* beside those of the selection */
	const char *content_type;      /* NULL for JSON */
	const char *file_name;	       /* if it is a download */
	bool is_slow;		       /* so it gives way to the others */
	/* It has a worker of its own, and one run answers all who were waiting with the same
	 * question. */
	bool is_shared;
	bool takes_no_selection;
};

/* The command's name and its fixed flags. */
name_vec route_start_arguments(const struct route *route);

/* Adds one parameter's flag. Returns NULL, or a sentence on why not, which the caller frees. */
char *route_add_argument(const struct route *route, const char *key, const char *value,
			 name_vec *arguments);
