/* twins SECONDS: spins in one of each pair of functions with the same code, and in an alias. */
#include <stdlib.h>

#include "burn.h"

#define TWIN __attribute__((noinline))

static inline __attribute__((always_inline)) void idle_step(long rounds)
{
	SPIN(rounds)
}

static inline __attribute__((always_inline)) void busy_step(long rounds)
{
	SPIN(rounds)
}

TWIN void idle(void)
{
	idle_step(100001);
}

TWIN void busy(void)
{
	busy_step(100001);
}

TWIN static void idle_static(void)
{
	SPIN(100002)
}

TWIN static void busy_static(void)
{
	SPIN(100002)
}

TWIN void single(void)
{
	busy_step(100003);
}

void single_by_another_name(void) __attribute__((alias("single")));
void weak_name_of_single(void) __attribute__((weak, alias("single")));

int main(int argc, char **argv)
{
	if (argc > 2) {
		idle();
		idle_static();
	}
	FOR_CPU_TIME(strtod(argv[1], NULL)) {
		busy();
		busy_static();
		single_by_another_name();
	}
	return 0;
}
