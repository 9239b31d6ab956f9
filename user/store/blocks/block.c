#include "store/blocks/block.h"

#include <errno.h>
#include <xxhash.h>
#include <zstd.h>

#include "base/clock.h"
#include "base/io.h"
#include "base/text.h"
#include "store/archive/block_names.h"
#include "store/archive/chunk.h"
#include "store/archive/free_space.h"
#include "store/blocks/coding.h"

#define ZSTD_LEVEL 3
#define IS_SUMMED 1
#define IS_NOTABLE 2

struct block_header {
	char tag[8];
	uint32_t version, index_size;
	uint64_t checksum;
};

static int open_block(const char *path, struct block_header *header)
{
	autoclose int file = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);

	if (file < 0)
		return -errno;
	if (read_at(file, header, sizeof(*header), 0) != sizeof(*header) ||
	    memcmp(header->tag, BLOCK_TAG, sizeof(header->tag)) != 0)
		return -EBADMSG;
	return header->version == BLOCK_VERSION ? take_fd(&file) : -EPROTO;
}

static int unpack(int file, const struct block_part *part, struct buf *out)
{
	autofree char *packed = must_malloc(part->size + 1);

	if (read_at(file, packed, part->size, (off_t)part->offset) != part->size ||
	    XXH3_64bits(packed, part->size) != part->checksum)
		return -EBADMSG;

	unsigned long long size = ZSTD_getFrameContentSize(packed, part->size);

	return !out || (size <= MAX_FRAME_BYTES &&
			ZSTD_decompress(buf_extend(out, size), size, packed, part->size) == size)
		       ? 0
		       : -EBADMSG;
}

static struct time_span take_span(struct cursor *from, struct time_span within)
{
	uint64_t first = cursor_uleb(from), count = cursor_uleb(from);
	uint64_t minutes = span_length(within) / MINUTE;

	if (first >= minutes || !count || count > minutes - first) {
		cursor_fail(from);
		return within;
	}
	return (struct time_span){ within.start + (int64_t)first * MINUTE,
				   within.start + (int64_t)(first + count) * MINUTE };
}

static void add_span(struct buf *out, struct time_span span, struct time_span within)
{
	buf_add_uleb(out, (span.start - within.start) / MINUTE);
	buf_add_uleb(out, span_length(span) / MINUTE);
}

static bool decode_index(struct cursor from, uint64_t offset, struct block *block)
{
	if (cursor_uleb(&from) != (uint64_t)block->span.start / SECOND)
		return false;
	for (uint64_t count = cursor_uleb(&from); count && !from.failed; count--) {
		struct covered_file *file = vec_grow_to(&block->files, block->files.len);

		file->name = must_strdup(cursor_string(&from));
		file->minute = take_span(&from, block->span).start;
		file->modified = cursor_sleb(&from);
		file->size = cursor_uleb(&from);

		uint64_t flags = cursor_uleb(&from);
		const char *id = cursor_take(&from, sizeof(file->id));

		file->is_summed = flags & IS_SUMMED;
		file->is_notable = flags & IS_NOTABLE;
		if (id)
			memcpy(file->id, id, sizeof(file->id));
	}
	while (from.left) {
		struct block_part part = { cursor_uleb(&from), .offset = offset };

		part.span = take_span(&from, block->span);
		part.size = cursor_uleb(&from);
		part.checksum = cursor_uint(&from, sizeof(part.checksum));
		if (part.size > MAX_FRAME_BYTES)
			return false;
		offset += part.size;
		vec_push(&block->parts, part);
	}
	return !from.failed && offset == (uint64_t)block->status.st_size;
}

static void encode_index(const struct block *block, struct buf *out)
{
	buf_add_uleb(out, block->span.start / SECOND);
	buf_add_uleb(out, block->files.len);
	vec_each(file, &block->files) {
		buf_add(out, file->name, strlen(file->name) + 1);
		add_span(out, (struct time_span){ file->minute, file->minute + MINUTE },
			 block->span);
		buf_add_sleb(out, file->modified);
		buf_add_uleb(out, file->size);
		buf_add_uleb(out, file->is_summed * IS_SUMMED | file->is_notable * IS_NOTABLE);
		buf_add(out, file->id, sizeof(file->id));
	}
	vec_each(part, &block->parts) {
		buf_add_uleb(out, part->kind);
		add_span(out, part->span, block->span);
		buf_add_uleb(out, part->size);
		buf_add(out, &part->checksum, sizeof(part->checksum));
	}
}

int block_open(const char *day, struct time_span span, struct block *block)
{
	struct block_header header = {};
	autobuf struct buf index = {};

	autoclose int file = -ENOENT;

	*block = (struct block){ .span = span };
	/* It may get its thinned name between the first two tries. */
	for (int try = 0; try < 3 && file == -ENOENT; try++) {
		free(block->path);
		block->is_thinned = try != 1;
		block->path = must_asprintf("%s/%s", day, block_name(span, block->is_thinned).text);
		file = open_block(block->path, &header);
	}
	block->is_thinned &= file != -ENOENT;
	if (file < 0)
		return file;
	block->checksum = header.checksum;
	return !fstat(file, &block->status) && header.index_size <= MAX_METADATA_BYTES &&
			       !unpack(file,
				       &(struct block_part){ 0, span, sizeof(header),
							     header.index_size, header.checksum },
				       &index) &&
			       decode_index(cursor_over(index.at, index.len),
					    sizeof(header) + header.index_size, block)
		       ? 0
		       : -EBADMSG;
}

void block_close(struct block *block)
{
	vec_each(file, &block->files)
		free(file->name);
	vec_free(&block->files);
	vec_free(&block->parts);
	free(block->path);
	block->path = NULL;
}

const struct block_part *block_find_part(const struct block *block, unsigned kind,
					 struct time_span span)
{
	vec_each(part, &block->parts)
		if (part->kind == kind && part->span.start == span.start &&
		    part->span.end == span.end)
			return part;
	return NULL;
}

int block_read_part(const struct block *block, const struct block_part *part, struct buf *out)
{
	struct block_header header = {};
	autoclose int file = open_block(block->path, &header);

	if (file == -ENOENT) {
		autofree char *renamed =
			must_asprintf("%.*s%s", (int)(basename(block->path) - block->path),
				      block->path, block_name(block->span, true).text);

		file = open_block(renamed, &header);
	}
	if (file < 0 || header.checksum != block->checksum)
		return -ESTALE;
	return part ? unpack(file, part, out) : -EBADMSG;
}

int block_check(const struct block *block)
{
	int error = 0;

	vec_each(part, &block->parts)
		error = error ?: block_read_part(block, part, NULL);
	return error;
}

static int64_t time_modified(const struct stat *status)
{
	return (int64_t)((uint64_t)status->st_mtim.tv_sec * SECOND + status->st_mtim.tv_nsec);
}

bool covered_file_describe(const struct archive_file *file, struct covered_file *covered,
			   struct stat *status)
{
	if (stat(file->path, status))
		return false;
	*covered = (struct covered_file){ must_strdup(archive_file_name(file)), file->minute,
					  time_modified(status), status->st_size };
	return true;
}

bool covered_file_is(const struct covered_file *covered, const struct archive_file *file)
{
	CLEANUP(metadata_free) struct metadata metadata = {};
	struct stat status;

	if (stat(file->path, &status) || (uint64_t)status.st_size != covered->size)
		return false;
	/* A copy of the archive may have new times. A file that was not summed has no ID to go by.
	 */
	return time_modified(&status) == covered->modified ||
	       (chunk_peek(file->path, &metadata) &&
		!memcmp(metadata.id, covered->id, sizeof(covered->id)));
}

void block_writer_restrict(struct block_writer *writer, const struct stat *source)
{
	struct stat *own = &writer->block.status;

	if (!own->st_mode)
		*own = *source;
	own->st_mode &= source->st_mode & (source->st_gid == own->st_gid ? ~0U : ~(mode_t)S_IRWXG);
}

static size_t pack(const struct buf *content, struct buf *out)
{
	size_t room = ZSTD_compressBound(content->len), before = out->len;
	size_t size =
		ZSTD_compress(buf_extend(out, room), room, content->at, content->len, ZSTD_LEVEL);

	if (ZSTD_isError(size))
		die_of_memory();
	buf_truncate(out, before + size);
	return size;
}

void block_writer_add_part(struct block_writer *writer, unsigned kind, struct time_span span,
			   const struct buf *content)
{
	size_t size = pack(content, &writer->body);

	vec_push(&writer->block.parts,
		 (struct block_part){
			 kind, span, 0, size,
			 XXH3_64bits(writer->body.at + writer->body.len - size, size) });
}

/* Retention keeps the free space near its floor, so a block may use some of that. */
static bool has_room(int folder, uint64_t bytes)
{
	struct statvfs disk;

	return fstatvfs(folder, &disk) || !disk.f_blocks ||
	       disk.f_bavail * disk.f_frsize >= bytes + default_free_floor(&disk) / 2;
}

static int write_draft(int folder, const struct block_writer *writer)
{
	const struct stat *sources = &writer->block.status;
	autobuf struct buf index = {}, packed = {};

	encode_index(&writer->block, &index);
	pack(&index, &packed);
	if (!has_room(folder, packed.len + writer->body.len))
		return -ENOSPC;

	struct block_header header = { BLOCK_TAG, BLOCK_VERSION, packed.len,
				       XXH3_64bits(packed.at, packed.len) };
	autoclose int file =
		openat(folder, BLOCK_DRAFT_NAME, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	if (file < 0)
		return -errno;
	/* A group that cannot be given must not get the rights that were meant for another. */
	fchmod(file, S_IRUSR | S_IWUSR |
			     (sources->st_mode &
			      (S_IROTH | (fchown(file, -1, sources->st_gid) ? 0 : S_IRGRP))));

	int error = write_all(file, &header, sizeof(header)) ?: write_all(file, packed.at, packed.len) ?: write_all(file, writer->body.at, writer->body.len);

	return error ?: fsync(file) ? -errno : 0;
}

int block_writer_save(struct block_writer *writer, const char *day)
{
	autoclose int folder = open(day, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (folder < 0)
		return -errno;
	unlinkat(folder, BLOCK_DRAFT_NAME, 0);

	int error = write_draft(folder, writer);

	if (!error && (renameat(folder, BLOCK_DRAFT_NAME, folder,
				block_name(writer->block.span, false).text) ||
		       fsync(folder)))
		error = -errno;
	if (error)
		unlinkat(folder, BLOCK_DRAFT_NAME, 0);
	return error;
}

void block_writer_free(struct block_writer *writer)
{
	block_close(&writer->block);
	vec_free(&writer->body);
}
