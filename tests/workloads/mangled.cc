// mangled SECONDS: burns CPU in a method of a class template.
#include <cstdlib>

#include "burn.h"

namespace shop
{
template <typename Item> struct Cart {
	FRAME void total(double seconds) const
	{
		BURN(seconds)
	}
};
} // namespace shop

FRAME int main(int argc, char **argv)
{
	shop::Cart<int>().total(std::strtod(argv[1], nullptr));
	return 0;
}
