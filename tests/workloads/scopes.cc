// scopes SECONDS: spins in functions that share their own names, and that other files cannot see.
#include <cstdlib>

#include "burn.h"

#ifndef INLINE
#define INLINE __attribute__((always_inline))
#endif

namespace
{
struct Disk {
	INLINE void poll()
	{
		SPIN(100001)
	}
	struct Cache;
};

struct Disk::Cache {
	inline void poll();
};

INLINE inline void Disk::Cache::poll()
{
	SPIN(100002)
}
} // namespace

namespace net
{
INLINE static inline void poll()
{
	SPIN(100003)
}

extern "C" INLINE inline void plain_poll()
{
	SPIN(100004)
}

template <typename Device, int rounds> union Driver {
	INLINE static void poll()
	{
		SPIN(rounds)
	}
};
} // namespace net

FRAME int main(int argc, char **argv)
{
	struct Local {
		INLINE static void poll()
		{
			SPIN(100007)
		}
	};
	auto first = []() INLINE { SPIN(100008) };
	auto second = []() INLINE { SPIN(100009) };

	FOR_CPU_TIME(std::strtod(argv[1], nullptr)) {
		Disk().poll();
		Disk::Cache().poll();
		net::poll();
		net::plain_poll();
		net::Driver<Disk, 100005>::poll();
		net::Driver<Local, 100006>::poll();
		Local::poll();
		first();
		second();
	}
	return 0;
}
