#include "base/random.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/random.h>

void random_bytes(void *bytes, size_t size)
{
	for (size_t filled = 0; filled < size;) {
		ssize_t count = getrandom((char *)bytes + filled, size - filled, 0);

		if (count > 0)
			filled += count;
		else if (errno != EINTR)
			abort();
	}
}

uint64_t random_number(void)
{
	uint64_t number;

	random_bytes(&number, sizeof(number));
	return number;
}
