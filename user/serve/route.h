/*
 * A route maps a URL's path to one of flamelog's commands. The request's parameters become the
 * flags of the same names, and the command's output is the response.
 */
#pragma once

#include "base/io.h"

/* The flags and the parameters' names are lists of words, separated by spaces. */
struct route {
	const char *path;
	const char *command;
	int (*run)(int argc, char **argv);
	const char *fixed_flags;
	const char *values, *switches; /* the parameters allowed besides those of the selection */
	const char *content_type;      /* NULL for JSON */
	const char *file_name;	       /* set if the response is a download */
	bool is_slow; /* runs at the lowest priority, on at most half of the workers */
	/*
	 * The route has a worker of its own, and one run answers all the identical requests that
	 * were waiting for it.
	 */
	bool is_shared;
	bool takes_no_selection;
};

/* Returns the start of the command's argv: its name and its fixed flags. */
name_vec route_start_arguments(const struct route *route);

/*
 * Appends the flag for one parameter of the request. Returns NULL, or an error message that the
 * caller frees.
 */
char *route_add_argument(const struct route *route, const char *key, const char *value,
			 name_vec *arguments);
