// throw SECONDS: throws through a frame that has to clean up, and catches.
#include <cstdlib>

#include "burn.h"

namespace
{
struct Cleaner {
	~Cleaner()
	{
		__asm__ volatile("");
	}
};
} // namespace

extern "C" {
FRAME void thrower()
{
	throw 1.0;
}

FRAME void cleaner()
{
	const Cleaner on_the_way_out;

	thrower();
}

FRAME int catcher()
{
	try {
		cleaner();
	} catch (double) {
		return 1;
	}
	return 0;
}
}

int main(int, char **argv)
{
	FOR_CPU_TIME(strtod(argv[1], nullptr))
		for (int caught = 0; caught < 100;)
			caught += catcher();
	return 0;
}
