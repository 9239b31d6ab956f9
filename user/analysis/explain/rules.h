/* The kinds of trouble that `explain` knows. To add one, add a row to rules.c. */
#pragma once

#include "model/selection.h"
#include "model/spin_functions.h"

#define MAX_RULES 32

/* Some of one vital's series. */
struct vital_choice {
	enum vital vital;
	const char *subjects; /* a name list; NULL for no series at all */
};

enum vital_method {
	OF_SAMPLES,
	VITAL_SUM,	 /* for each second */
	VITAL_EACH,	 /* the same, for each cgroup by itself */
	VITAL_RATIO,	 /* over `per` */
	VITAL_WHILE_BUSY /* the mean level of the CPUs that were busy */
};

struct rule {
	const char *cause, *title;

	/* The samples that count are those that meet all of these that are set. */
	const char *functions; /* a name list, of kernel functions */
	enum cpu_mode mode;
	unsigned spin_kinds; /* bits */
	bool is_for_each_function;

	bool is_fall;
	enum vital_method method;
	struct vital_choice of, per;
	const char *unit; /* NULL for cores */

	/* The least change that matters, on a host of up to eight CPUs, and for how long. */
	double least_change;
	unsigned least_seconds;
	/* Below this share of what else grew in its processes, it is a side effect. */
	double least_share;
	double severity;
	const char *follows; /* causes that explain this one, whatever their processes */

	const char *clues; /* a name list, of clues.c's */
	const char *inference, *advice;
	const char *command;
};

/* Where two describe one episode, the earlier is its cause. */
extern const struct rule rules[];
extern const size_t rule_count;

/* A vital that is shown beside an episode. */
struct clue {
	const char *name;
	struct vital_choice of;
	const char *unit;
	const char *if_higher; /* what a rise suggests, or NULL */
};

extern const struct clue clues[];
extern const size_t clue_count;

static inline const char *rule_unit(const struct rule *rule)
{
	return rule->unit ?: "cores";
}

bool vital_choice_has(struct vital_choice choice, enum vital vital, const char *subject);

/* By which a vital's values are divided, so that they are seconds or MiB. */
double vital_scale(enum vital vital);
