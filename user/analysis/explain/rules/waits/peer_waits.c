/* A program's threads waited for a server, another thread, or the reader of a socket or pipe. */
#include "analysis/explain/rules/rule.h"

const struct rule peer_waits_rule = {
	.cause = "peer-waits",
	.title = "Waits for a peer",
	.signal = SIGNAL_WAITS,
	.wait_reasons = 1 << REASON_REPLY | 1 << REASON_OTHER_THREAD | 1 << REASON_FULL_SOCKET |
			1 << REASON_FULL_PIPE,
	.unit = "threads waiting",
	.least_change = 1,
	.least_seconds = 3,
	.severity = 1,
	.follows = "*",
	.inference = "Whatever it depends on was slower than usual, or was asked for more.",
	.advice = "Look at the server, thread or reader on the other side.",
	.command = "report --time wait",
};
