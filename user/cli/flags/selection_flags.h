/* The flags with which every reading command chooses its archive, its time and its samples. */
#pragma once

#include "base/dates/written_time.h"
#include "cli/flags/flags.h"
#include "model/selection.h"

#define SELECTION_FLAG_COUNT 26

struct selection_flags {
	struct selection selection;
	bool has_source, has_time; /* were given */
	struct written_time since, until, around;
	int64_t window;
	struct flag flags[SELECTION_FLAG_COUNT];
};

#define VITALS_ARE_NOT_SAMPLES                                                                     \
	"vitals are not samples: %s takes --cpu for CPUs, --pid and --tid for tasks, and cgroups " \
	"or their owners for those, but no other filter"

/* These three go around flags_parse(), in this order. For bad usage they exit. */
void selection_flags_add(struct selection_flags *given, struct usage *usage);

/* Each selector is KEY=VALUE, and replaces what the flag of that name gave. */
void selection_flags_override(struct selection_flags *given, const struct usage *usage,
			      const char *source, const string_vec *overrides);
void selection_flags_resolve(struct selection_flags *given, const struct usage *usage);

/* The part of that which checks --dir, --clickhouse and --credentials. */
void source_flags_check(const string_vec *dirs, struct http_server clickhouse,
			const struct usage *usage);

/* The values of those that have this key. */
string_vec override_values(const string_vec *overrides, const char *key);

/* Whether any of the selectors picks among the samples of an archive and a time. */
bool overrides_filter_samples(const string_vec *overrides);

/* Like flags_parse(), with these after the command's own. */
char **selection_flags_parse(struct selection_flags *given, struct usage *usage, int argc,
			     char **argv);

static inline void selection_flags_free(struct selection_flags *given)
{
	selection_free(&given->selection);
}
