/* Burns CPU time in the calling function itself. */
#pragma once

#include <time.h>

/* Keeps a function a frame of its own, under its own name. */
#ifdef __clang__
#define FRAME __attribute__((noinline, disable_tail_calls))
#else
#define FRAME __attribute__((noipa, optimize("no-optimize-sibling-calls")))
#endif

static inline __attribute__((always_inline)) double seconds_on(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

#define SPIN(rounds)                             \
	for (long i_ = 0; i_ < (rounds); i_++) { \
		__asm__ volatile("" : "+r"(i_)); \
	}

#define WHILE_BEFORE(clock, end) for (double end_ = (end); seconds_on(clock) < end_;)
#define FOR_CPU_TIME(seconds) \
	WHILE_BEFORE(CLOCK_THREAD_CPUTIME_ID, seconds_on(CLOCK_THREAD_CPUTIME_ID) + (seconds))

#define BURN(seconds)           \
	FOR_CPU_TIME(seconds) { \
		SPIN(1000000)   \
	}
