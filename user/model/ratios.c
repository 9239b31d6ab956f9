#include "model/ratios.h"

#include "base/text.h"

const struct ratio ratios[RATIO_COUNT] = {
	[RATIO_IPC] = { "ipc", "IPC", "instructions", "cycles", 1 },
	{ "frontend_stall_percent", "FE-stall%", "stalled-cycles-frontend", "cycles", 100 },
	{ "backend_stall_percent", "BE-stall%", "stalled-cycles-backend", "cycles", 100 },
	{ "cache_miss_percent", "Cache-miss%", "cache-misses", "cache-references", 100 },
	{ "branch_miss_percent", "Branch-miss%", "branch-misses", "branches", 100 },
	{ "l1d_miss_percent", "L1d-miss%", "L1-dcache-load-misses", "L1-dcache-loads", 100 },
	{ "llc_miss_percent", "LLC-miss%", "LLC-load-misses", "LLC-loads", 100 },
	{ "dtlb_miss_percent", "dTLB-miss%", "dTLB-load-misses", "dTLB-loads", 100 },
	{ "cache_mpki", "Cache-MPKI", "cache-misses", "instructions", 1000 },
	{ "branch_mpki", "Branch-MPKI", "branch-misses", "instructions", 1000 },
};

/*
 * Returns -1 unless the event has that name. Otherwise it returns which code the event counts: 'u'
 * for user, 'k' for kernel, or 0 for both.
 */
static int code_counted(const char *event, const char *name)
{
	if (!starts_with(event, name))
		return -1;

	const char *modifiers = event + strlen(name);

	if (*modifiers && *modifiers != ':')
		return -1;
	return strchr(modifiers, 'u') ? 'u' : strchr(modifiers, 'k') ? 'k' : 0;
}

bool ratio_is_of(const struct ratio *ratio, const char *top, const char *bottom)
{
	int code = code_counted(top, ratio->top);

	return code >= 0 && code == code_counted(bottom, ratio->bottom);
}
