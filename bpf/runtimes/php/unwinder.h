/* PHP's program. */
#pragma once

#include "bpf/runtimes/php/frames.h"
#include "bpf/unwind/runtime_kinds.h"

#define PHP_MAX_JIT_FRAME 256

/*
 * The interpreter's loop jumps to JIT code, which thus runs in the loop's frame. The walk goes on
 * as if it were in the loop. That code lies in opcache's shared memory, unlike PCRE2's.
 */
__noinline enum stack_end php_step(void)
{
	struct php_reader *reader = php_reader();
	struct walk *walk = this_walk();

	if (!reader || !walk || !walk->counted_count || !reader->loop_body ||
	    walk->code.is_jit != JIT_SHARED)
		return STACK_NOT_ITS_CODE;

	__u64 sp = walk->registers.value[REGISTER_SP], fp = walk->registers.value[REGISTER_FP];

	/*
	 * On arm64 it takes some more stack, below the frame record that begins the loop's
	 * frame.
	 */
	return_to(walk, reader->loop_body + 1,
		  UNWIND_ARM64 && fp - sp <= PHP_MAX_JIT_FRAME ? fp : sp, fp);
	return STACK_GOES_ON;
}

INTERPRETING_RUNTIME(php)
