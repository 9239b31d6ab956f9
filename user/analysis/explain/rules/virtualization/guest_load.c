/* Virtual machines ran more of their own code. */
#include "analysis/explain/rules/rule.h"

const struct rule guest_load_rule = {
	.cause = "guest-load",
	.title = "More time in virtual machines",
	.mode = MODE_GUEST,
	.least_change = 0.4,
	.least_seconds = 3,
	.least_share = 0.5,
	.severity = 1,
	.clues = { &clue_cpu_guest },
	.inference = "The work was the guest's own, and the host cannot see into it.",
	.advice = "Run flamelog inside the guest.",
	.command = "stat --by vm",
};
