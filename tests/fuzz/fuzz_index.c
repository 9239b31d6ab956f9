/* The recorder's reader of indexes, whose author may have been taken over. */
#include "fuzz.h"

static int copy(struct input input, int out)
{
	return write_all(out, input.bytes, input.size);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	use_index(index_from(copy, bytes, size));
	return 0;
}
