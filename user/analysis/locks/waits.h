/* The waits that `record --locks` traced, by lock and by who asked for it. */
#pragma once

#include "analysis/core/attribution.h"
#include "analysis/core/stack_traits.h"
#include "analysis/core/totals.h"

enum wait_grouping {
	WAITS_BY_CALLER,
	WAITS_BY_LOCK,
	WAITS_BY_STACK,
	WAIT_GROUPING_COUNT,
};

extern const char *const wait_grouping_names[WAIT_GROUPING_COUNT];

struct length_class {
	uint64_t waits, total_ns;
};

struct wait_group {
	char *type, *name; /* the name is "" if it is not known */
	uint64_t waits, traced, total_ns, longest_ns;
	VEC(struct length_class) lengths;
	struct shares locks; /* by number */
	struct shares callers, entries;
	struct shares stacks; /* kernel frames, folded */
	struct attribution attribution;
};

struct waits {
	enum wait_grouping by;
	struct totals totals;
	struct stack_classifier classifier;
	struct dict keys;
	VEC(struct wait_group) groups; /* the longest in total first */
};

/* `samples` are the selection's, and tell whether there is anything to read. */
MUST_CHECK int waits_compute(const struct totals_request *request, const struct totals *samples,
			     enum wait_grouping by, struct waits *waits);
void waits_free(struct waits *waits);

static inline bool waits_were_traced(const struct waits *waits)
{
	return coverage_has_time(&waits->totals.coverage);
}

/* The mean of the waits that are within half an octave of that quantile. */
uint64_t wait_group_quantile(const struct wait_group *group, double quantile);
