/* The bytes that a parser works on. */
#pragma once

#include <errno.h>
#include <sys/mman.h>

/* The bytes must be writable, because parsers change them in place. */
struct input {
	char *bytes;
	size_t size;
};

/* Maps a file privately, so that a parser's changes never reach it. Returns 0 or -errno. */
static inline int input_map(int fd, size_t size, struct input *input)
{
	void *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, fd, 0);

	if (bytes == MAP_FAILED)
		return -errno;
	*input = (struct input){ bytes, size };
	return 0;
}
