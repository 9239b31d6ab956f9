// Burns CPU in a fiber of Boost.Context, for as many seconds as its argument says.
#include <boost/context/fiber.hpp>
#include <cstdlib>
#include <ctime>

static volatile unsigned sink;

extern "C" __attribute__((noinline)) void inner()
{
	for (unsigned i = 0; i < 100000; i++)
		sink = sink + i;
}

int main(int, char **arguments)
{
	boost::context::fiber task{ [](boost::context::fiber &&caller) {
		while (caller) {
			inner();
			caller = std::move(caller).resume();
		}
		return std::move(caller);
	} };

	while ((double)std::clock() < std::strtod(arguments[1], nullptr) * CLOCKS_PER_SEC)
		task = std::move(task).resume();
}
