/* The host's own vitals. Each gauge reads one kind, and is silent where the host lacks it. */
#pragma once

#include "record/vitals/meter.h"

/* From /proc. */
gauge gauge_cpu_time, gauge_load, gauge_machine_checks, gauge_memory;

/* From /sys. */
gauge gauge_frequency, gauge_idle_states, gauge_thermal, gauge_edac;
