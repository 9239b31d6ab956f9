/* What the recorder itself takes from the host. CPU times are those since the start. */
#pragma once

#include "base/mem.h"

struct cpu_cost {
	uint64_t recorder_ns;
	uint64_t helper_ns; /* with its jobs */
	pid_t helper;
};

struct cpu_cost own_cpu_time(pid_t helper);
uint64_t own_resident_bytes(void);

/* The kernel's memory for the BPF maps and programs that this process has open. */
uint64_t own_bpf_bytes(void);
