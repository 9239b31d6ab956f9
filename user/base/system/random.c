#include "base/system/random.h"

#include <errno.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>
#include <xxhash.h>

bool random_bytes(void *bytes, size_t size)
{
	for (size_t filled = 0; filled < size;) {
		ssize_t count = getrandom((char *)bytes + filled, size - filled, 0);

		if (count > 0)
			filled += count;
		else if (errno != EINTR)
			return false;
	}
	return true;
}

uint64_t random_number(void)
{
	struct timespec now;
	uint64_t number;

	if (random_bytes(&number, sizeof(number)))
		return number;
	/* A seccomp filter can forbid getrandom(). The time and the PID are unique enough. */
	clock_gettime(CLOCK_REALTIME, &now);
	return XXH3_64bits_withSeed(&now, sizeof(now), getpid());
}
