/* What reading commands share: summing a selection, saying what was read, and the output file. */
#pragma once

#include "analysis/core/totals.h"
#include "cli/flags/selection_flags.h"

struct reading {
	struct selection_flags given;
	const char *weight; /* after loading, a name that views can show */
	bool by_line, with_counters;
	bool can_be_idle; /* a recorded time without samples is an answer */
	bool is_quiet;
	bool source_failed; /* in the last reading_load() */
	const struct row_observer *observer;
	struct flag flags[2];
	struct totals totals;
};

/* Parses the command's own flags, --weight, and the selection's. For bad usage it exits. */
char **reading_parse(struct reading *reading, struct usage *usage, int argc, char **argv);

/* The first step of that alone. */
void reading_add_flags(struct reading *reading, struct usage *usage);

/* Sums the selection, and tells what was read. False, after saying why, if it has no answer. */
bool reading_load(struct reading *reading);

void reading_free(struct reading *reading);

void reading_show_progress(size_t done, size_t total);
void reading_announce(const struct selection *selection, const struct coverage *coverage,
		      const name_vec *caveats);

/* For a command that ends without an answer, since what it could not read may be why. */
void reading_tell_problems(const struct coverage *coverage);

/* Logs the finding, with the times that the source does hold. */
void reading_explain_emptiness(const struct selection *selection, const struct coverage *coverage,
			       const char *finding);

/* Whether a command that failed did so because its selection was empty, and for nothing else. */
bool reading_was_empty(void);
