/* Describes a command and its flags as tables, from which the parser and --help are made. */
#pragma once

#include "base/vec.h"

/* Stores a flag's value in its target. Returns NULL, or what the value should have been. */
typedef const char *flag_parser(const char *value, void *target);

struct flag {
	const char *name;
	char letter;
	const char *value_name; /* NULL if it takes no value; "[=X]" if the value is optional */
	flag_parser *parse;
	void *target;
	const char *help; /* NULL hides it */
};

typedef VEC(const struct flag *) flag_vec;

struct flag_group {
	const char *title;
	const struct flag *flags; /* ended by one without a name */
};

struct usage {
	const char *command, *synopsis, *description;
	struct flag_group groups[7];
	bool takes_command;
	bool takes_config;   /* --config FILE, for the flags that the command line leaves out */
	bool takes_operands; /* before, between or after the flags */
};
