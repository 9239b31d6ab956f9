/*
 * spinner SECONDS [COMMAND...]: burns CPU in main > outer > inner, then runs the
 * command in its place. inner() is a leaf without a frame. Macros can rename the
 * two, and LIBRARY and MAIN_ONLY split the program.
 */
#include <stdlib.h>
#include <unistd.h>

#include "burn.h"

void outer(double seconds);

#ifndef MAIN_ONLY
void exported_neighbour(void);

/* In a stripped library, this is the last name before inner(). */
FRAME void exported_neighbour(void)
{
	__asm__ volatile("");
}

static FRAME void inner(void)
{
	SPIN(1000000)
}

FRAME void outer(double seconds)
{
	FOR_CPU_TIME(seconds)
		inner();
}
#endif

#ifndef LIBRARY
FRAME int main(int argc, char **argv)
{
	outer(strtod(argv[1], NULL));
	return argc > 2 ? execv(argv[2], argv + 2) : 0;
}
#endif
