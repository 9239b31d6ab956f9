#include "exchange/import/lines.h"

#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <xxhash.h>
#include <zlib.h>
#include <zstd.h>

#include "base/log.h"
#include "base/text.h"

#define CHUNK_SIZE (128 << 10)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct lines {
	const char *name;
	gzFile file;
	ZSTD_DCtx *zstd; /* NULL unless the file is in zstd. */
	ZSTD_inBuffer packed;
	bool is_inside_frame, has_started, has_peeked, failed;
	size_t number, at, end;
	uint64_t hash;
	struct buf line, other_line;
	char *peeked; /* It points into other_line, and is NULL at the end. */
	char raw[CHUNK_SIZE], text[CHUNK_SIZE];
};

struct lines *lines_open(int fd, const char *name)
{
	struct lines *lines = must_calloc(1, sizeof(*lines));

	lines->name = name;
	lines->file = gzdopen(fd, "r");
	lines->packed.src = lines->raw;
	return lines;
}

void lines_close(struct lines **lines)
{
	gzclose((*lines)->file);
	ZSTD_freeDCtx((*lines)->zstd);
	free((*lines)->line.at);
	free((*lines)->other_line.at);
	free(*lines);
}

void lines_fail(struct lines *lines, const char *format, ...)
{
	char message[1024];
	va_list args;

	va_start(args, format);
	vsnprintf(message, sizeof(message), format, args);
	va_end(args);
	if (!lines->failed)
		log_error("%s, line %zu: %s", lines->name, MAX(lines->number, 1), message);
	lines->failed = true;
}

static size_t read_raw(struct lines *lines, char *into)
{
	int size = gzread(lines->file, into, CHUNK_SIZE), error;

	gzerror(lines->file, &error);
	if (error == Z_ERRNO)
		lines_fail(lines, "%s", strerror(errno));
	else if (size <= 0 && error)
		lines_fail(lines, "the gzip data is damaged or cut short");
	return MAX(size, 0);
}

static size_t read_zstd(struct lines *lines)
{
	ZSTD_outBuffer text = { lines->text, CHUNK_SIZE, 0 };

	for (bool is_at_end = false; !text.pos && !is_at_end && !lines->failed;) {
		if (lines->packed.pos == lines->packed.size) {
			lines->packed =
				(ZSTD_inBuffer){ lines->raw, read_raw(lines, lines->raw), 0 };
			is_at_end = !lines->packed.size;
		}
		if (is_at_end && !lines->is_inside_frame)
			break;

		size_t status = ZSTD_decompressStream(lines->zstd, &text, &lines->packed);

		lines->is_inside_frame = status;
		if (ZSTD_isError(status) || (is_at_end && status && !text.pos))
			lines_fail(lines, "the zstd data is damaged or cut short");
	}
	return text.pos;
}

static bool starts_as_zstd(const char *bytes, size_t size)
{
	uint32_t magic = 0;

	memcpy(&magic, bytes, MIN(size, sizeof(magic)));
	return magic == ZSTD_MAGICNUMBER ||
	       (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START;
}

static bool fill(struct lines *lines)
{
	if (lines->at < lines->end || lines->failed)
		return !lines->failed;
	lines->at = 0;
	lines->end = lines->zstd ? read_zstd(lines) : read_raw(lines, lines->text);
	if (!lines->has_started && starts_as_zstd(lines->text, lines->end)) {
		memcpy(lines->raw, lines->text, lines->end);
		lines->packed.size = lines->end;
		lines->zstd = ZSTD_createDCtx();
		lines->end = read_zstd(lines);
	}
	lines->has_started = true;
	return lines->end && !lines->failed;
}

static void check_is_text(struct lines *lines)
{
	const struct buf *line = &lines->line;

	if (starts_with(line->at, "PERFILE2"))
		lines_fail(lines,
			   "this is perf's own file. Run: perf script -i %s | flamelog import -",
			   lines->name);
	else if (starts_with(line->at, "\xff\xfe") || starts_with(line->at, "\xfe\xff"))
		lines_fail(lines, "the text is UTF-16. Save it as UTF-8, or run: iconv -f UTF-16");
	else if (strlen(line->at) < line->len)
		lines_fail(lines,
			   "it has a NUL byte, so this is not text, plain or in gzip or zstd");
	else if (line->len > MAX_IMPORT_LINE)
		lines_fail(lines, "the line is longer than the limit of %lu KiB",
			   MAX_IMPORT_LINE >> 10);
	else if (strchr(line->at, '\r'))
		lines_fail(lines, "lines end in a carriage return alone. Run: tr '\\r' '\\n'");
}

static char *read_line(struct lines *lines)
{
	struct buf *line = &lines->line;
	const char *newline = NULL;

	if (!fill(lines))
		return NULL;
	lines->number++;
	line->len = 0;
	while (!newline && line->len <= MAX_IMPORT_LINE && fill(lines)) {
		const char *start = lines->text + lines->at;

		newline = memchr(start, '\n', lines->end - lines->at);

		size_t size = newline ? (size_t)(newline - start) : lines->end - lines->at;

		buf_add(line, start, size);
		lines->at += size + !!newline;
	}
	while (line->len && line->len <= MAX_IMPORT_LINE + 1 &&
	       isspace((unsigned char)line->at[line->len - 1]))
		buf_truncate(line, line->len - 1);
	check_is_text(lines);

	/* Files that were joined with cat can have a byte order mark at the start of any line. */
	char *text =
		line->at + (starts_with(line->at, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0);

	lines->hash = XXH3_64bits_withSeed(text, strlen(text), lines->hash);
	return lines->failed ? NULL : text;
}

char *lines_next(struct lines *lines)
{
	if (!lines->has_peeked)
		return read_line(lines);
	lines->has_peeked = false;
	lines->number += !!lines->peeked;
	SWAP(lines->line, lines->other_line);
	return lines->failed ? NULL : lines->peeked;
}

const char *lines_peek(struct lines *lines)
{
	if (!lines->has_peeked) {
		size_t number = lines->number;

		SWAP(lines->line, lines->other_line);
		lines->peeked = read_line(lines);
		SWAP(lines->line, lines->other_line);
		lines->number = number;
		lines->has_peeked = true;
	}
	return lines->peeked ?: "";
}

bool lines_failed(const struct lines *lines)
{
	return lines->failed;
}

uint64_t lines_hash(const struct lines *lines)
{
	return lines->hash;
}
