#include "record/helper/inputs.h"

#include <errno.h>

#include "base/io.h"

#define MAX_INPUT_BYTES (INT64_C(4) << 30)
#define CHUNK_SIZE (128U << 10)

static void free_state(XXH3_state_t **state)
{
	XXH3_freeState(*state);
}

int input_hash(struct input_file *file, uint64_t seed)
{
	CLEANUP(free_state) XXH3_state_t *state = XXH3_createState();
	autofree char *chunk = must_calloc(CHUNK_SIZE, 1);
	const struct stat *status = &file->status;

	if (!state || fstat(file->fd, &file->status))
		return -EAGAIN;
	if (status->st_size > MAX_INPUT_BYTES)
		return -EFBIG;
	XXH3_128bits_reset_withSeed(state, seed);
	for (off_t done = 0; done < status->st_size;) {
		ssize_t got = pread(file->fd, chunk, MIN(CHUNK_SIZE, status->st_size - done), done);

		if (got <= 0)
			return -ESTALE;
		XXH3_128bits_update(state, chunk, got);
		done += got;
	}
	if (status->st_size > MAX_COPIED_INPUT) {
		uint64_t identity[] = { status->st_dev, status->st_ino, status->st_ctim.tv_sec,
					status->st_ctim.tv_nsec };

		XXH3_128bits_update(state, identity, sizeof(identity));
	}
	file->hash = XXH3_128bits_digest(state);
	return 0;
}

int input_load(const struct input_file *file, uint64_t seed, struct input *input)
{
	size_t size = file->status.st_size;

	if (size > MAX_COPIED_INPUT)
		return input_map(file->fd, size, input) ? -ENOEXEC : 0;
	*input = (struct input){ must_calloc(size, 1), size };
	if (read_at(file->fd, input->bytes, size, 0) != size ||
	    !XXH128_isEqual(XXH3_128bits_withSeed(input->bytes, size, seed), file->hash))
		return -ESTALE;
	return 0;
}
