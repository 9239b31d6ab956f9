#include "symbolizer/index/index.h"

#include <stddef.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <xxhash.h>

#define MAX_SEGMENTS 64

struct index {
	struct cursor file;
	struct index_header header;
	struct cursor sections[INDEX_SECTION_COUNT];
};

void elf_links_check(struct elf_links *links)
{
	links->build_id.size = MIN(links->build_id.size, INDEX_MAX_BUILD_ID);
	links->alt_build_id.size = MIN(links->alt_build_id.size, INDEX_MAX_BUILD_ID);
	links->debuglink[sizeof(links->debuglink) - 1] = '\0';
	links->altlink[sizeof(links->altlink) - 1] = '\0';
	links->interpreter[sizeof(links->interpreter) - 1] = '\0';
}

static bool read_header(struct index *index)
{
	struct index_header *header = &index->header;

	memcpy(header, index->file.at, sizeof(*header));
	if (memcmp(header->magic, INDEX_MAGIC, sizeof(header->magic)) != 0 ||
	    header->version != INDEX_VERSION)
		return false;
	for (int i = 0; i < INDEX_SECTION_COUNT; i++) {
		struct cursor rest = cursor_from(index->file, header->sections[i].offset);

		index->sections[i] = cursor_split(&rest, header->sections[i].size);
		if (rest.failed || header->sections[i].offset % sizeof(uint64_t))
			return false;
	}
	elf_links_check(&header->links);

	struct cursor strings = index->sections[INDEX_STRINGS];

	return strings.left && !strings.at[strings.left - 1];
}

struct index *index_open(int fd)
{
	struct stat status;

	if (fstat(fd, &status) || (size_t)status.st_size < sizeof(struct index_header))
		return NULL;

	void *bytes = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);

	if (bytes == MAP_FAILED)
		return NULL;

	struct index *index = must_calloc(1, sizeof(*index));

	index->file = cursor_over(bytes, status.st_size);
	if (read_header(index))
		return index;
	index_close(index);
	return NULL;
}

void index_close(struct index *index)
{
	if (index)
		munmap((void *)index->file.at, index->file.left);
	free(index);
}

bool index_is_intact(const struct index *index)
{
	struct cursor checked = cursor_from(index->file, offsetof(struct index_header, version));

	return XXH3_64bits(checked.at, checked.left) == index->header.checksum;
}

const struct index_header *index_header(const struct index *index)
{
	return &index->header;
}

struct cursor index_section(const struct index *index, enum index_section section)
{
	return index->sections[section];
}

void index_release_memory(const struct index *index)
{
	if (index)
		madvise((void *)index->file.at, index->file.left, MADV_DONTNEED);
}

static const void *item_at(const struct index *index, enum index_section section, uint64_t number,
			   size_t size)
{
	struct cursor rest = cursor_from(index->sections[section], number * size);

	return cursor_take(&rest, size);
}

static const char *string_at(const struct index *index, uint32_t offset)
{
	const char *text = item_at(index, INDEX_STRINGS, offset, 1);

	return text ? text : "";
}

static const struct index_span *find_span(const struct index *index, enum index_section section,
					  uint64_t address)
{
	const struct index_span *span = (const void *)index->sections[section].at;
	size_t count = index->sections[section].left / sizeof(*span);

	if (!count)
		return NULL;
	while (count > 1) {
		size_t half = count / 2;

		span += span[half].start <= address ? half : 0;
		count -= half;
	}
	return address - span->start < span->size ? span : NULL;
}

uint64_t index_address(const struct index *index, uint64_t offset)
{
	for (size_t i = 0; i < MAX_SEGMENTS; i++) {
		const struct index_segment *segment =
			item_at(index, INDEX_SEGMENTS, i, sizeof(*segment));

		if (!segment)
			break;
		if (offset - segment->offset < segment->size)
			return offset - segment->offset + segment->address;
	}
	return offset;
}

bool index_find_symbol(const struct index *index, uint64_t address, struct symbol *symbol)
{
	const struct index_span *span = find_span(index, INDEX_SYMBOLS, address);

	if (!span)
		return false;

	const char *name = string_at(index, span->value);

	*symbol = (struct symbol){ *name ? name : NULL, span->start };
	return true;
}

bool index_has_several_names(const struct index *index, uint64_t address)
{
	return find_span(index, INDEX_SHARED_SPANS, address);
}

bool index_find_function(const struct index *own, const struct index *debug, uint64_t address,
			 struct symbol *symbol)
{
	bool is_found = own && index_find_symbol(own, address, symbol);
	struct symbol named;

	if (!debug || (is_found && symbol->name && !index_has_several_names(debug, address)) ||
	    !index_find_symbol(debug, address, &named) || !named.name)
		return is_found;
	*symbol = named;
	return true;
}

bool index_find_line(const struct index *index, uint64_t address, struct source_line *line)
{
	const struct index_span *span = find_span(index, INDEX_LINE_SPANS, address);
	const struct index_line *found =
		span ? item_at(index, INDEX_LINES, span->value, sizeof(*found)) : NULL;

	if (!found)
		return false;
	*line = (struct source_line){ string_at(index, found->file), found->line };
	return true;
}

size_t index_find_inlines(const struct index *index, uint64_t address,
			  struct inlined_call calls[MAX_INLINE_DEPTH])
{
	const struct index_span *span = find_span(index, INDEX_INLINE_SPANS, address);
	uint32_t number = span ? span->value : INDEX_NONE;
	const struct index_inline *call;
	size_t count = 0;

	while (count < MAX_INLINE_DEPTH &&
	       (call = item_at(index, INDEX_INLINES, number, sizeof(*call)))) {
		calls[count++] = (struct inlined_call){
			string_at(index, call->name),
			{ string_at(index, call->call.file), call->call.line },
		};
		number = call->parent;
	}
	return count;
}
