/* Turns what was measured over a whole drain into the metadata of one event in one minute. */
#pragma once

#include "record/perf/cpu_events.h"
#include "record/sources/core/sample_source.h"

/* What the CPU source measures in each drain, beside the samples. */
struct cpu_measurements {
	cpu_readings_vec readings;
	uint64_t busy_ns;	      /* of all CPUs, by the kernel's own account */
	uint64_t periods[MAX_EVENTS]; /* that were in force during the drain */
};

/*
 * Adds the period, the span, the samples seen and lost, the costs and the notes. The metadata
 * already has its event and its minute, and batch->own is a struct cpu_measurements. If the drain
 * lies in two minutes, each gets a share of the measurements by its share of the time.
 */
void cpu_metadata_fill(const struct drain *drain, const struct source_batch *batch,
		       const struct sampling_plan *plan, size_t event, struct metadata *metadata);
