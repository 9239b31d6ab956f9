/* Finds the one place in a file that a process's mapping is a copy of. */
#include <errno.h>
#include <sys/mman.h>

#include "base/cursor.h"
#include "base/io.h"
#include "base/text.h"
#include "record/helper/jobs.h"
#include "record/helper/open_files.h"

#define MAX_COPY_BYTES (1U << 30)
#define CHUNK_BYTES (64U << 10)

struct comparison {
	int memory;
	uint64_t start, size;
	struct cursor file;
};

/* Drops the offsets at which the file differs from the memory. */
static int narrow_down(const struct comparison *comparison, u64_vec *offsets)
{
	autofree char *chunk = must_calloc(CHUNK_BYTES, 1);

	for (uint64_t at = 0; at < comparison->size && offsets->len; at += CHUNK_BYTES) {
		size_t size = MIN(CHUNK_BYTES, comparison->size - at), kept = 0;

		if (read_at(comparison->memory, chunk, size, (off_t)(comparison->start + at)) !=
		    size)
			return -ESRCH;
		/* A copy is filled up to a whole huge page with zeroes. */
		while (size && !chunk[size - 1])
			size--;
		vec_each(offset, offsets) {
			struct cursor rest = cursor_from(comparison->file, *offset + at);

			if (!size || (size <= rest.left && !memcmp(chunk, rest.at, size)))
				offsets->at[kept++] = *offset;
		}
		offsets->len = kept;
	}
	return offsets->len == 1 ? 0 : -ENOEXEC;
}

int job_copy(const struct job_context *context, const struct job_request *request,
	     struct job_reply *reply)
{
	const struct sighting *seen = &request->sighting;
	autofree char *path = must_asprintf("/proc/%u/mem", seen->tid);
	autoclose int memory = open(path, O_RDONLY | O_CLOEXEC);
	autoclose int file = open_sampled_file(context->identify, request, &reply->key);
	autovec u64_vec offsets = {};
	struct stat status;

	if (seen->end - seen->start > MAX_COPY_BYTES)
		return -EFBIG;
	if (memory < 0 || file < 0 || fstat(file, &status))
		return -ENOENT;

	void *bytes = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, file, 0);

	if (bytes == MAP_FAILED || status.st_size > 4LL * MAX_COPY_BYTES)
		return -EFBIG;
	for (off_t offset = 0; offset < status.st_size; offset += getpagesize())
		vec_push(&offsets, offset);

	int error = narrow_down(&(struct comparison){ memory, seen->start, seen->end - seen->start,
						      cursor_over(bytes, status.st_size) },
				&offsets);

	reply->copied_from = error ? 0 : *offsets.at;
	return error ?: take_fd(&file);
}
