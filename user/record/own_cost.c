#include "record/own_cost.h"

#include "base/clock.h"
#include "base/io.h"

/* Counted from the field after the name in /proc/PID/stat. */
#define CHILDREN_USER_FIELD 13

static uint64_t field_of(const char *text, int number)
{
	for (; text && number; number--)
		text = strchr(text + 1, ' ');
	return text ? strtoull(text, NULL, 10) : 0;
}

static uint64_t cpu_time_with_jobs(pid_t helper)
{
	autofree char *status = read_text("/proc/%d/stat", helper);
	const char *fields = status ? strrchr(status, ')') : NULL;
	uint64_t ticks = field_of(fields, 1 + CHILDREN_USER_FIELD) +
			 field_of(fields, 2 + CHILDREN_USER_FIELD);
	clockid_t clock;

	return ticks * (SECOND / sysconf(_SC_CLK_TCK)) +
	       (clock_getcpuclockid(helper, &clock) ? 0 : clock_read(clock));
}

struct own_cost own_cost_read(pid_t helper)
{
	autofree char *pages = read_text("/proc/self/statm");

	return (struct own_cost){ clock_read(CLOCK_PROCESS_CPUTIME_ID) + cpu_time_with_jobs(helper),
				  field_of(pages, 1) * getpagesize() };
}
