/* cache_flush SECONDS: half of the time waits for memory, and half only computes. */
#include <stdlib.h>

#include "burn.h"

static volatile long line __attribute__((aligned(64)));

static FRAME void wait_for_memory(double seconds)
{
	FOR_CPU_TIME(seconds) {
		for (int i = 0; i < 10000; i++) {
#ifdef __x86_64__
			__asm__ volatile("clflush %0; mfence" : : "m"(line));
#else
			__asm__ volatile("dc civac, %0; dsb ish" : : "r"(&line));
#endif
			(void)line;
		}
	}
}

static FRAME void compute(double seconds)
{
	BURN(seconds)
}

int main(int argc, char **argv)
{
	double seconds = argc > 1 ? strtod(argv[1], NULL) : 1;

	wait_for_memory(seconds / 2);
	compute(seconds / 2);
	return 0;
}
