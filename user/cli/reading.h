/*
 * The steps that the commands which read samples share: parse the selection, sum it, and say what
 * was read or why there is nothing. A command calls reading_parse(), sets the options that it
 * needs, calls reading_load(), and passes the totals to an analysis and a view.
 */
#pragma once

#include "analysis/stacks/call_tree.h"
#include "cli/flags/selection_flags.h"

struct reading {
	struct selection_flags given;
	const char *weight; /* After loading, it is never NULL. */
	bool by_line, with_counters;
	bool can_be_idle;   /* A recorded time without samples is an answer, and no error. */
	bool is_quiet;	    /* Do not log what was read. */
	bool source_failed; /* The last reading_load() could not read the source. */
	const struct row_observer *observer;
	struct flag flags[2];
	struct totals totals;
};

/*
 * Initializes the reading, and parses the command's own flags, --weight and the selection. Returns
 * the remaining arguments, or exits on bad usage.
 */
char **reading_parse(struct reading *reading, struct usage *usage, int argc, char **argv);

/* Initializes the reading and adds its flags, for a command that does the parsing itself. */
void reading_add_flags(struct reading *reading, struct usage *usage);

/*
 * Sums the selection, and logs what was read. Returns false, after logging why, if there is no
 * answer.
 */
bool reading_load(struct reading *reading);

void reading_free(struct reading *reading);

/* The progress callback for analyses. It stays silent for the first second. */
void reading_show_progress(size_t done, size_t total);

/* Logs the source and the time that were read, and then each caveat as a warning. */
void reading_announce(const struct selection *selection, const struct coverage *coverage,
		      const name_vec *caveats);

/* Logs the files that could not be read. Call it before failing, since they may be the cause. */
void reading_tell_problems(const struct coverage *coverage);

/* Logs that there is no answer, in the words of `finding`, with the times that the source holds. */
void reading_explain_emptiness(const struct selection *selection, const struct coverage *coverage,
			       const char *finding);

/* Logs that the tree is empty because no stack has the function, and suggests other names. */
void reading_explain_absence(const struct call_tree *tree, const char *function);

/* Returns whether a command failed only because its selection was empty. */
bool reading_was_empty(void);
