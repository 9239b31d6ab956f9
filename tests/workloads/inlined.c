/* inlined SECONDS: burns CPU in main > outer > middle > leaf, of which the last two are inlined. */
#include <stdlib.h>

#include "burn.h"

static inline __attribute__((always_inline)) void leaf(void)
{
	SPIN(1000000) /* the hot line */
}

static inline __attribute__((always_inline)) void middle(void)
{
	leaf();
}

static FRAME void outer(double seconds)
{
	FOR_CPU_TIME(seconds)
		middle();
}

FRAME int main(int argc, char **argv)
{
	outer(strtod(argv[1], NULL));
	return 0;
}
