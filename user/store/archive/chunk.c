#include "store/archive/chunk.h"

#include <errno.h>

#include "base/io.h"
#include "model/profile_map.h"

void chunk_init(struct chunk *chunk)
{
	*chunk = (struct chunk){};
	profile_init(&chunk->profile);
}

void chunk_free(struct chunk *chunk)
{
	metadata_free(&chunk->metadata);
	profile_free(&chunk->profile);
}

void chunk_vec_free(chunk_vec *chunks)
{
	vec_each(chunk, chunks)
		chunk_free(chunk);
	vec_free(chunks);
}

void chunk_vec_take(void *chunks, struct chunk *chunk)
{
	vec_push((chunk_vec *)chunks, *chunk);
}

void chunk_move_rows(struct chunk *chunk, struct profile *to)
{
	CLEANUP(profile_map_free) struct profile_map map = { &chunk->profile, to };

	if (dict_count(&to->strings) == 1 && !dict_count(&to->stacks)) {
		SWAP(*to, chunk->profile);
		return;
	}
	vec_each(row, &chunk->profile.rows)
		profile_map_row(&map, row);
	SWAP(to->rows, chunk->profile.rows);
	SWAP(to->counter_values, chunk->profile.counter_values);
	SWAP(to->vitals, chunk->profile.vitals);
}

static void hand_over(const struct chunk_request *request, struct chunk *chunk)
{
	if (!chunk->metadata.slice_ns) {
		chunk_free(chunk);
		return;
	}
	request->take(request->context, chunk);
}

/* An open file's segments become one chunk, since a point of a vital may span several drains. */
enum segment_status chunks_decode(const struct chunk_request *request, struct cursor rest)
{
	enum segment_status status;
	struct chunk chunk;

	chunk_init(&chunk);
	do {
		CLEANUP(segment_free) struct segment segment;

		status = segment_open(&rest, &segment);
		if (status)
			break;
		if (!metadata_continues(&chunk.metadata, &segment.metadata)) {
			hand_over(request, &chunk);
			chunk_init(&chunk);
		}

		unsigned wanted =
			request->wants ? request->wants(request->wants_context, &segment.metadata)
				       : ALL_SECTIONS;

		status = wanted ? segment_read(&segment, wanted, &chunk.profile) : SEGMENT_OK;
		if (!status)
			metadata_merge(&chunk.metadata, &segment.metadata);
	} while (rest.left && !status);
	hand_over(request, &chunk);
	return status;
}

int chunks_read(const struct archive_file *file, const struct chunk_request *request,
		char **problem)
{
	autobuf struct buf own = {};
	struct buf *bytes = request->bytes ?: &own;
	int error = read_file(AT_FDCWD, file->path, O_NONBLOCK, MAX_FRAME_BYTES, bytes);

	if (error &&
	    (error != -ENOENT || !faccessat(AT_FDCWD, file->path, F_OK, AT_SYMLINK_NOFOLLOW)))
		*problem = must_asprintf("cannot read %s: %s", file->path, strerror(-error));
	if (error)
		return error;

	enum segment_status status = chunks_decode(request, cursor_over(bytes->at, bytes->len));

	/* An open file's last segment may be half written. */
	if (!status || (file->is_open && status == SEGMENT_TRUNCATED))
		return 0;
	*problem = must_asprintf("%s %s", file->path,
				 bytes->len ? segment_problem(status) : "is empty");
	return -EINVAL;
}

bool chunk_peek(const char *path, struct metadata *metadata)
{
	autoclose int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	struct frame_header header = {};
	struct segment segment;
	autobuf struct buf bytes = {};

	read_at(file, &header, sizeof(header), 0);

	size_t size = SKIPPABLE_HEADER_SIZE + MIN(header.size, MAX_METADATA_BYTES);

	size = read_at(file, buf_extend(&bytes, size), size, 0);

	enum segment_status status =
		segment_open(&(struct cursor){ (const uint8_t *)bytes.at, size }, &segment);

	*metadata = segment.metadata;
	return metadata->slice_ns && (!status || status == SEGMENT_TRUNCATED);
}
