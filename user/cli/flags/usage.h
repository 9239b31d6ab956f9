/* Describes a command and its flags as tables, from which the parser and --help are made. */
#pragma once

#include "base/vec.h"

/* Stores a flag's value in its target. Returns NULL, or what the value should have been. */
typedef const char *flag_parser(const char *value, void *target);

struct flag {
	const char *name;
	char letter;
	/* NULL if it takes no value, and "[=X]" if the value is optional. */
	const char *value_name;
	flag_parser *parse;
	void *target;
	const char *help; /* NULL hides the flag from --help. */
};

typedef VEC(const struct flag *) flag_vec;

struct flag_group {
	const char *title;
	const struct flag *flags; /* The last one has no name. */
};

struct usage {
	const char *command, *synopsis, *description;
	struct flag_group groups[7];
	bool takes_command; /* The flags may be followed by a command to run. */
	/* It has --config FILE, for the flags that the command line leaves out. */
	bool takes_config;
	/* Other arguments may stand before, between or after the flags. */
	bool takes_operands;
};
