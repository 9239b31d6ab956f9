#include <ctype.h>
#include <math.h>

#include "base/clock.h"
#include "base/text.h"
#include "record/vitals/gauges.h"

#define MICROSECOND 1000
#define NETWORK_BUFFER_ORDER 4
#define HUGE_PAGE_ORDER 9

enum stat_field {
	USER,
	NICE,
	SYSTEM,
	IDLE,
	IOWAIT,
	IRQ,
	SOFTIRQ,
	STEAL,
	GUEST,
	GUEST_NICE,
	FIELDS
};

static void add_cpu_time(struct meter *meter, char *line)
{
	const char *cpu = strsep(&line, " ") + strlen("cpu");
	uint64_t tick = SECOND / sysconf(_SC_CLK_TCK), ticks[FIELDS];

	for (int field = 0; field < FIELDS; field++)
		ticks[field] = line ? strtoull(line, &line, 10) : 0;

	/* The kernel counts a guest's time as user time too. */
	const uint64_t states[CPU_STATE_COUNT] = {
		[VITAL_CPU_USR] = ticks[USER] - MIN(ticks[USER], ticks[GUEST]),
		[VITAL_CPU_NICE] = ticks[NICE] - MIN(ticks[NICE], ticks[GUEST_NICE]),
		[VITAL_CPU_SYS] = ticks[SYSTEM],
		[VITAL_CPU_IOWAIT] = ticks[IOWAIT],
		[VITAL_CPU_IRQ] = ticks[IRQ],
		[VITAL_CPU_SOFTIRQ] = ticks[SOFTIRQ],
		[VITAL_CPU_STEAL] = ticks[STEAL],
		[VITAL_CPU_GUEST] = ticks[GUEST] + ticks[GUEST_NICE],
		[VITAL_CPU_IDLE] = ticks[IDLE],
	};

	for (enum vital state = 0; state < CPU_STATE_COUNT; state++)
		meter_steady_count(meter, state, states[state] * tick, cpu);
}

void gauge_cpu_time(struct meter *meter)
{
	autofree char *text = read_text("%s/proc/stat", meter->root);

	for (char *rest = text, *line; (line = strsep(&rest, "\n")) && starts_with(line, "cpu");)
		if (isdigit((unsigned char)line[strlen("cpu")]))
			add_cpu_time(meter, line);
}

/* Lines are "some avg10=0.00 avg60=0.00 avg300=0.00 total=MICROSECONDS", then "full". */
static void add_pressure(struct meter *meter, const char *resource)
{
	autofree char *text = read_text("%s/proc/pressure/%s", meter->root, resource);

	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		const char *total = strstr(line, "total=");

		/* For a whole host the kernel always gives 0 as the CPUs' "full". */
		if (total && !(streq(resource, "cpu") && starts_with(line, "full")))
			meter_count(meter, VITAL_PRESSURE,
				    strtoull(total + strlen("total="), NULL, 10) * MICROSECOND,
				    "%s/%.4s", resource, line);
	}
}

void gauge_load(struct meter *meter)
{
	static const char *const resources[] = { "cpu", "memory", "io", "irq" };
	static const int minutes[] = { 1, 5, 15 };
	autofree char *text = read_text("%s/proc/loadavg", meter->root);
	char *at = text;

	for (size_t i = 0; i < ARRAY_SIZE(minutes) && text; i++)
		meter_level(meter, VITAL_LOAD, llround(100 * strtod(at, &at)), "%dm", minutes[i]);
	/* One of the runnable tasks is the recorder, which is reading the file. */
	if (text)
		meter_level(meter, VITAL_RUNNABLE, MAX(strtoull(at, NULL, 10), 1) - 1, "%s", "");
	for (size_t i = 0; i < ARRAY_SIZE(resources); i++)
		add_pressure(meter, resources[i]);
}

/* The first line has a "CPUn" over the column of each CPU that is online. */
void gauge_machine_checks(struct meter *meter)
{
	static const struct {
		const char *row, *name;
	} kinds[] = { { "MCE:", "exceptions" },
		      { "THR:", "corrected" },
		      { "DFR:", "deferred" },
		      { "MCP:", "polls" } };
	autofree char *text = read_text("%s/proc/interrupts", meter->root);
	char *rest = text;
	const char *heading = strsep(&rest, "\n");

	for (char *line; (line = strsep(&rest, "\n"));) {
		line += strspn(line, " ");
		for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
			if (!starts_with(line, kinds[i].row))
				continue;
			line += strlen(kinds[i].row);
			for (const char *cpu = heading; (cpu = strstr(cpu, "CPU"));) {
				cpu += strlen("CPU");
				meter_count(meter, VITAL_MACHINE_CHECKS, strtoull(line, &line, 10),
					    "%lu/%s", strtoul(cpu, NULL, 10), kinds[i].name);
			}
		}
	}
}

struct free_memory {
	bool exists;
	uint64_t all, in_order_4, in_order_9;
};

/* Lines are "Node 0, zone   Normal" and then the number of free blocks of each order. */
static void add_free_memory(struct meter *meter)
{
	autofree char *text = read_text("%s/proc/buddyinfo", meter->root);
	autovec VEC(struct free_memory) nodes = {};

	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		int counts = 0;

		sscanf(line, "Node %*u, zone %*s%n", &counts);
		if (!counts)
			continue;

		struct free_memory *node =
			vec_grow_to(&nodes, (uint16_t)strtoul(line + strlen("Node"), NULL, 10));
		char *at = line + counts;

		node->exists = true;
		for (int order = 0; at[strspn(at, " ")] && order < 32; order++) {
			uint64_t bytes = strtoull(at, &at, 10) * getpagesize() << order;

			node->all += bytes;
			node->in_order_4 += order >= NETWORK_BUFFER_ORDER ? bytes : 0;
			node->in_order_9 += order >= HUGE_PAGE_ORDER ? bytes : 0;
		}
	}
	for (size_t number = 0; number < nodes.len; number++) {
		const struct free_memory *node = &nodes.at[number];

		if (!node->exists)
			continue;
		meter_level(meter, VITAL_MEMORY_FREE, node->all, "node%zu", number);
		meter_level(meter, VITAL_MEMORY_FREE_ORDER_4, node->in_order_4, "node%zu", number);
		meter_level(meter, VITAL_MEMORY_FREE_ORDER_9, node->in_order_9, "node%zu", number);
	}
}

static void add_memory_events(struct meter *meter)
{
	static const struct {
		enum vital vital;
		const char *names[12];
	} groups[] = {
		{ VITAL_MEMORY_RECLAIM,
		  { "pgscan_kswapd", "pgscan_direct", "pgsteal_kswapd", "pgsteal_direct",
		    "zone_reclaim_failed", "pswpin", "pswpout", "pgmajfault", "oom_kill" } },
		{ VITAL_MEMORY_COMPACTION,
		  { "compact_stall", "compact_fail", "compact_success", "compact_daemon_wake",
		    "compact_migrate_scanned", "compact_free_scanned" } },
		{ VITAL_MEMORY_HUGE_PAGES,
		  { "thp_fault_alloc", "thp_fault_fallback", "thp_collapse_alloc",
		    "thp_collapse_alloc_failed", "thp_split_page" } },
	};
	static const char *const zones[] = { "dma", "dma32", "normal", "movable", "device" };
	autofree char *text = read_text("%s/proc/vmstat", meter->root);
	uint64_t value, stalls = 0;

	for (size_t i = 0; i < ARRAY_SIZE(groups); i++)
		for (const char *const *name = groups[i].names; *name; name++)
			if (find_field(text, *name, &value))
				meter_count(meter, groups[i].vital, value, "%s", *name);
	for (size_t i = 0; i < ARRAY_SIZE(zones); i++) {
		autofree char *name = must_asprintf("allocstall_%s", zones[i]);

		stalls += find_field(text, name, &value) ? value : 0;
	}
	if (text)
		meter_count(meter, VITAL_MEMORY_RECLAIM, stalls, "allocstall");
}

void gauge_memory(struct meter *meter)
{
	add_free_memory(meter);
	add_memory_events(meter);
}
