#include "store/archive/part.h"

#include <errno.h>

#include "base/io.h"

void part_init(struct part *part)
{
	*part = (struct part){};
	profile_init(&part->profile);
}

void part_free(struct part *part)
{
	summary_free(&part->summary);
	profile_free(&part->profile);
	vec_free(&part->ids);
	stack_list_free(&part->listed);
}

void part_vec_free(part_vec *parts)
{
	vec_each(part, parts)
		part_free(part);
	vec_free(parts);
}

void part_move_rows(struct part *part, struct profile *to, struct idmap *known_stacks)
{
	CLEANUP(profile_map_free) struct profile_map map = { &part->profile, to };

	if (!part->listed.stacks.len && dict_count(&to->strings) == 1 && !dict_count(&to->stacks)) {
		SWAP(*to, part->profile);
		return;
	}
	stack_list_map(&part->listed, &map, known_stacks);
	vec_each(row, &part->profile.rows)
		profile_map_row(&map, row);
	SWAP(to->rows, part->profile.rows);
	SWAP(to->counter_values, part->profile.counter_values);
	SWAP(to->vitals, part->profile.vitals);
}

static void hand_over(const struct part_request *request, struct part *part)
{
	if (!part->summary.slice_ns) {
		part_free(part);
		return;
	}
	buf_add(&part->ids, part->summary.id, SUMMARY_ID_LENGTH);
	request->take(request->context, part);
}

/* An open file's segments are handed over as one, since a point may span several drains. */
static enum segment_status read_segments(const struct part_request *request, struct cursor rest)
{
	enum segment_status status;
	struct part part;

	part_init(&part);
	do {
		CLEANUP(segment_free) struct segment segment;

		status = segment_open(&rest, &segment);
		if (status)
			break;
		if (!summary_continues(&part.summary, &segment.summary)) {
			hand_over(request, &part);
			part_init(&part);
		}

		unsigned wanted = request->wants(request->wants_context, &segment.summary);

		status = wanted ? segment_read(&segment, wanted, &part.profile) : SEGMENT_OK;
		if (!status)
			summary_merge(&part.summary, &segment.summary);
	} while (rest.left && !status);
	hand_over(request, &part);
	return status;
}

int parts_read(const struct archive_file *file, const struct part_request *request, char **problem)
{
	autobuf struct buf bytes = {};
	int error = read_file(AT_FDCWD, file->path, O_NONBLOCK, MAX_FRAME_BYTES, &bytes);

	if (error &&
	    (error != -ENOENT || !faccessat(AT_FDCWD, file->path, F_OK, AT_SYMLINK_NOFOLLOW)))
		*problem = must_asprintf("cannot read %s: %s", file->path, strerror(-error));
	if (error)
		return error;

	enum segment_status status = read_segments(request, cursor_over(bytes.at, bytes.len));

	/* An open file's last segment may be half written. */
	if (!status || (file->is_open && status == SEGMENT_TRUNCATED))
		return 0;
	*problem = must_asprintf("%s %s", file->path,
				 bytes.len ? segment_problem(status) : "is empty");
	return -EINVAL;
}

bool part_peek(const char *path, struct summary *summary)
{
	autoclose int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	struct frame_header header = {};
	struct segment segment;
	autobuf struct buf bytes = {};

	read_at(file, &header, sizeof(header), 0);

	size_t size = SKIPPABLE_HEADER_SIZE + MIN(header.size, MAX_SUMMARY_BYTES);

	size = read_at(file, buf_extend(&bytes, size), size, 0);

	enum segment_status status =
		segment_open(&(struct cursor){ (const uint8_t *)bytes.at, size }, &segment);

	*summary = segment.summary;
	return summary->slice_ns && (!status || status == SEGMENT_TRUNCATED);
}
