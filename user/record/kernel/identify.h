/* Runs the `identify` program, which describes the calling process as the sampler sees it. */
#pragma once

#include <bpf/bpf.h>

#include "bpf/abi/sampler.h"

/*
 * `mapped` is an address in a mapped file whose key is wanted, or NULL. Nothing is filled in if the
 * program cannot run.
 */
static inline struct identity identify_self(int program, const void *mapped)
{
	struct identity identity = { .address = (__u64)mapped };
	struct bpf_test_run_opts options = { .sz = sizeof(options),
					     .ctx_in = &identity,
					     .ctx_size_in = sizeof(identity) };

	bpf_prog_test_run_opts(program, &options);
	return identity;
}
