/*
 * A rule describes one kind of trouble that `flamelog explain` can name: what to measure in each
 * second, how large a change matters, and what to tell the user. It is data only.
 *
 * The rules in services/ find changes in each service, whatever their cause. A rule that counts
 * samples then labels such a change if its samples are most of the growth. It also has a signal of
 * its own for the whole host, which finds what is small or spread over many services.
 *
 * To add a rule:
 *   1. Copy the most similar file from a folder here. cpu/fork_storm.c counts samples, and
 *      virtualization/steal.c follows a vital. Name its variable NAME_rule.
 *   2. Add the row RULE(NAME) to table.c.
 * `make test-unit` tells you if the row or a required field is missing.
 *
 * A name list is a string of words with spaces between them. A word may start or end with `*`.
 */
#pragma once

#include "analysis/explain/rules/clues.h"
#include "model/names/name_list.h"
#include "model/names/spin_functions.h"
#include "model/selection.h"

#define MAX_CLUES_OF_A_RULE 12
#define KERNEL_SPINLOCK_KINDS (1 << SPIN_SPINLOCK | 1 << SPIN_PARAVIRT | 1 << SPIN_RWLOCK)

/* A rule's signal is the figure that it follows, with one value for each second. */
enum signal_kind {
	/* The CPU time of the matching samples, in cores. This is the default. */
	SIGNAL_SAMPLES,
	/* All the CPU time of each service. */
	SIGNAL_SERVICE,
	/* The share of each service's CPU time that lies under each of its main functions. */
	SIGNAL_MIX,
	/* The rule only labels a service's change, by its samples or its `shape`. */
	SIGNAL_NONE,
	/* The time spent blocked for `wait_reasons`, in threads, with a signal for each service. */
	SIGNAL_WAITS,
	/* The sum of the chosen series of a vital that counts, per second. */
	SIGNAL_VITAL_SUM,
	/* The same for a vital of cgroups, with a separate signal for each cgroup. */
	SIGNAL_VITAL_BY_CGROUP,
	/* `vital` divided by `divisor`. A second in which either is 0 has no value. */
	SIGNAL_VITAL_RATIO,
	/* The mean level of a vital of CPUs, over those CPUs that were busy. */
	SIGNAL_VITAL_WHILE_BUSY,
	/* The share of the time in which tasks waited for a CPU, or in which no CPU was idle. */
	SIGNAL_SATURATION,
};

/* What a service's change must look like to get a rule's label, whatever its stacks are. */
enum change_shape {
	SHAPE_NONE,
	SHAPE_STOPPED,	/* It ran hardly at all. */
	SHAPE_FROZEN,	/* Its threads were stopped. */
	SHAPE_STALLED,	/* They slept in an unusual place. */
	SHAPE_NEW,	/* It hardly ran before. */
	SHAPE_SAME_MIX, /* No function's share of it has changed much. */
	SHAPE_ONE_PATH, /* One function's share has. */
};

/* Where to look for what the waiting threads were behind. */
enum behind_kind {
	BEHIND_NOTHING,
	BEHIND_HOLDER,	  /* A thread that was inside the function that they waited in. */
	BEHIND_CPU_USER,  /* The program whose CPU time grew. */
	BEHIND_DISK_USER, /* The program whose reads and writes grew. */
	BEHIND_QUOTA,	  /* Their own cgroup. */
};

/*
 * Every rule must set cause, title, severity and command, and say what it measures. One that has a
 * signal needs least_change. Give an inference and advice only if the evidence bears them out.
 */
struct rule {
	const char *cause; /* The rule's name in JSON, such as "fork-storm". */
	const char *title; /* The finding's headline, such as "Fork storm". */

	enum signal_kind signal;

	/* With SIGNAL_SAMPLES, a sample counts if it meets every condition that is set here. */
	const char *kernel_functions; /* One of the stack's kernel frames is in this name list. */
	const char *user_functions;   /* One of its user-space frames is in this name list. */
	enum cpu_mode mode;	      /* The sample landed in user, kernel or guest code. */
	unsigned spin_kinds;	      /* It waited for a lock in a way whose 1 << SPIN_* is set. */
	bool is_for_each_function;    /* Each leaf function gets a separate signal. */
	bool is_exclusive;	      /* No later rule counts a sample of its user_functions. */
	enum change_shape shape;

	/* With SIGNAL_WAITS: a set of 1 << REASON_*. */
	uint64_t wait_reasons;
	enum behind_kind behind;

	/* The other kinds of signal read these. model/vital_names.h lists the vitals. */
	struct vital_choice vital, divisor;
	double least_divisor; /* A second with a smaller divisor has no ratio. */
	const char *unit;     /* The unit to print, or NULL for cores. */

	/* The trouble is a fall of the signal, and not a rise. */
	bool is_fall;
	/* The smallest change that matters. One in cores is scaled up on hosts of over 8 CPUs. */
	double least_change;
	/* If it is set, a change this small counts too, once it adds up to as much. */
	double least_lasting;
	/* The least change as a share of the usual level. The default is a half, or a fifth for a
	 * fall. */
	double least_ratio;
	/* The rule that looks for falls in this rule's signal, or NULL. */
	const struct rule *fall;
	/* The change must last this long. The default is two seconds. */
	unsigned least_seconds;
	/* If it is set, a change of `least_lasting` also counts once it lasts this long. */
	unsigned lasting_seconds;
	/*
	 * With 0.2, an episode is only a side effect if another one in the same programs is five
	 * times as large. Use about 0.1 for a specific cause, and 0.5 for general load.
	 */
	double least_share;
	/* With this many threads a second, `least_share` of a service's growth is enough. */
	double telling_threads;
	/* The code to name is that which started the processes, although they did most of the work.
	 */
	bool blames_forker;
	/*
	 * Ranks the findings. Use 1 for ordinary load, 2 for waste such as a storm, 3 for what
	 * holds others up, and 4 for failing hardware. Above 1 a finding also shows the traced lock
	 * waits. From 3, a signal that is always high is mentioned even though it never changes.
	 */
	double severity;
	/*
	 * A name list of causes. While one of those goes on, this one is listed as its effect, even
	 * in other programs. Most rules leave it out.
	 */
	const char *follows;
	bool follows_cpu_use; /* The same for every cause that takes CPU time. */

	/* The vitals to show under "measured", in this order. */
	const struct clue *clues[MAX_CLUES_OF_A_RULE];
	const char *inference; /* What such an episode commonly means, shown under "inferred". */
	const char *advice;    /* What commonly helps, shown under "usual fix". */
	const char *command;   /* The command to look closer, without "flamelog" and the time. */
};

static inline const char *rule_unit(const struct rule *rule)
{
	return rule->unit ?: "cores";
}

/* Returns whether the signal is the CPU time of one service, or a part of that. */
static inline bool rule_follows_service(const struct rule *rule)
{
	return rule->signal == SIGNAL_SERVICE || rule->signal == SIGNAL_MIX;
}

static inline bool rule_sums_samples(const struct rule *rule)
{
	return rule->signal == SIGNAL_SAMPLES || rule_follows_service(rule);
}

/* Returns whether the signal is a sum of stacks, so that an episode has stacks that grew. */
static inline bool rule_sums_stacks(const struct rule *rule)
{
	return rule_sums_samples(rule) || rule->signal == SIGNAL_WAITS;
}

static inline bool rule_waits_for_peers(const struct rule *rule)
{
	return rule->wait_reasons & 1 << REASON_REPLY;
}

/* Returns whether the rule tells by a stack whether it counts a sample. */
static inline bool rule_picks_samples(const struct rule *rule)
{
	return rule->signal == SIGNAL_SAMPLES || (rule->signal == SIGNAL_NONE && !rule->shape);
}

/* Returns whether the rule counts all the time in one CPU mode, as "kernel-load" does. */
static inline bool rule_counts_whole_mode(const struct rule *rule)
{
	return rule->mode && !rule->kernel_functions && !rule->user_functions &&
	       !rule->spin_kinds && !rule->is_for_each_function;
}
