/* Runs the `identify` program, which describes the calling process as the sampler sees it. */
#pragma once

#include <bpf/bpf.h>
#include <stdint.h>

#include "bpf/abi/sampler.h"

/* Returns the answer, or 0 if there is none or the program cannot run. */
static inline uint64_t identify_self(int program, enum identity_topic topic, const void *address)
{
	uint64_t answer = 0;

	for (unsigned shift = 0; shift < 64; shift += 32) {
		struct identity_question question = { topic, (__u64)address, shift };
		struct bpf_test_run_opts options = { .sz = sizeof(options),
						     .ctx_in = &question,
						     .ctx_size_in = sizeof(question) };

		if (bpf_prog_test_run_opts(program, &options))
			return 0;
		answer |= (uint64_t)options.retval << shift;
	}
	return answer;
}
