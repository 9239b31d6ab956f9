/* Parses a command line by the tables of usage.h, and provides the parsers for flags' values. */
#pragma once

#include "cli/flags/usage.h"

#define EXIT_USAGE 2

/* Appends a group of flags. `usage->groups` must have room for it and an empty one after it. */
void usage_add_group(struct usage *usage, const char *title, const struct flag *flags);

/*
 * Stores each flag's value, and returns the remaining arguments. For --help or bad usage, it prints
 * and exits.
 */
char **flags_parse(const struct usage *usage, int argc, char **argv);

/* Logs the message with a pointer to --help, and exits with EXIT_USAGE. */
_Noreturn void usage_error(const struct usage *usage, const char *format, ...) PRINTF_LIKE(2);

/*
 * The target of flag_choice: one of a list of names, in any letter case. The first is the default.
 */
struct choice {
	const char *const *names;
	unsigned count, chosen;
	bool was_given;
	char expected[160];
};

/* Returns the names as "a, b or c". The caller frees the text. */
char *choices_text(const char *const *names, size_t count);

flag_parser flag_choice;     /* struct choice */
flag_parser flag_time;	     /* struct written_time */
flag_parser flag_true;	     /* bool */
flag_parser flag_text;	     /* const char * */
flag_parser flag_text_list;  /* string_vec; the flag may be repeated */
flag_parser flag_count;	     /* uint32_t */
flag_parser flag_numbers;    /* u32_vec, from "1,4-6" */
flag_parser flag_duration;   /* int64_t, more than 0 */
flag_parser flag_size;	     /* uint64_t, from "512M" */
flag_parser flag_large_size; /* the same, but the unit must be given */
flag_parser flag_percent;    /* double, as a share */
flag_parser flag_frequency;  /* uint32_t, from "49Hz" */
