/*
 * The gauges of the whole host. Each reads one group of vitals, and adds no points on a host that
 * lacks its files. A new gauge also needs a row in the table in monitor.c.
 */
#pragma once

#include "record/vitals/meter.h"

/* These read /proc, and are in proc_gauges.c. */
gauge gauge_cpu_time, gauge_load, gauge_machine_checks, gauge_memory;

/* These read /sys, and are in sys_gauges.c. */
gauge gauge_frequency, gauge_idle_states, gauge_thermal, gauge_edac;
