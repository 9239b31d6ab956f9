/* The flags with which every reading command chooses its archive, its time and its samples. */
#pragma once

#include "base/dates/written_time.h"
#include "cli/flags/flags.h"
#include "model/selection.h"

#define SELECTION_FLAG_COUNT 28

struct selection_flags {
	struct selection selection;
	bool has_source, has_time; /* The user gave these, so they are not defaults. */
	struct written_time since, until, around;
	int64_t window;
	struct choice time;
	struct flag flags[SELECTION_FLAG_COUNT];
};

#define VITALS_ARE_NOT_SAMPLES                                                                     \
	"vitals are not samples: %s takes --cpu for CPUs, --pid and --tid for tasks, and cgroups " \
	"or their owners for those, but no other filter"

/*
 * Most commands only need selection_flags_parse(). To override flags, as each side of a diff does,
 * call this one, flags_parse(), and then the next two. All of them exit on bad usage.
 */
void selection_flags_add(struct selection_flags *given, struct usage *usage);

/*
 * Applies overrides such as "pod=web-0", each of which replaces the flag of that name. `source`
 * names the flag that they came from, for messages.
 */
void selection_flags_override(struct selection_flags *given, const struct usage *usage,
			      const char *source, const string_vec *overrides);

/* Turns the time flags into a span, and fills in the default source. */
void selection_flags_resolve(struct selection_flags *given, const struct usage *usage);

/* Exits unless --dir, --clickhouse and --credentials go together. */
void source_flags_check(const string_vec *dirs, struct http_server clickhouse,
			const struct usage *usage);

/* Returns the values of the overrides that have this key. The caller frees the array. */
string_vec override_values(const string_vec *overrides, const char *key);

/* Returns whether any override is a filter, and not just a source, a time or an event. */
bool overrides_filter_samples(const string_vec *overrides);

/* Like flags_parse(), but adds the selection's flags after the command's own, and resolves them. */
char **selection_flags_parse(struct selection_flags *given, struct usage *usage, int argc,
			     char **argv);

static inline void selection_flags_free(struct selection_flags *given)
{
	selection_free(&given->selection);
}
