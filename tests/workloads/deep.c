/* deep SECONDS: spins under 36 frames in all, of as many different functions. */
#include <stdlib.h>

#include "burn.h"

static FRAME void leaf(double seconds)
{
	BURN(seconds)
}

#define CALLER(name, callee)                   \
	static FRAME void name(double seconds) \
	{                                      \
		volatile char locals[64] = {}; \
		callee(seconds);               \
		locals[0]++;                   \
	}
#define THREE(name, callee) \
	CALLER(name##_c, callee) CALLER(name##_b, name##_c) CALLER(name, name##_b)
#define NINE(name, callee) THREE(name##_3, callee) THREE(name##_2, name##_3) THREE(name, name##_2)

NINE(third, leaf)
NINE(second, third)
NINE(first, second)
THREE(upper, first)
CALLER(top, upper)

int main(int argc, char **argv)
{
	top(strtod(argv[1], NULL));
	return 0;
}
