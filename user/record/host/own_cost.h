/* The CPU time and the memory that the recorder itself takes from the host. */
#pragma once

#include "base/mem.h"

/* The CPU time that each process has used since it started. */
struct cpu_cost {
	uint64_t recorder_ns;
	uint64_t helper_ns; /* includes the jobs that have ended */
	pid_t helper;
};

/* `helper` is the helper's PID, or 0 if it is not running. */
struct cpu_cost own_cpu_time(pid_t helper);

/* Returns this process's resident set size. */
uint64_t own_resident_bytes(void);

/* Returns the kernel's memory for the BPF maps and programs that this process has open. */
uint64_t own_bpf_bytes(void);

/*
 * Gives back the free heap, and unmaps the pages of the program and its libraries that were read.
 * Most of those, such as the BPF objects, only the start needs. The others come back when used.
 */
void own_release_start_memory(void);
