#include "analysis/annotate/binary.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/confine.h"
#include "base/io.h"
#include "base/text.h"
#include "record/runtimes/runtimes.h"
#include "symbolizer/locate/debug_files.h"

#define CPU_SECONDS 120

static void unmap(struct input *input)
{
	if (input->bytes)
		munmap(input->bytes, input->size);
	*input = (struct input){};
}

static int map_file(int file, struct input *input, int64_t *changed_at)
{
	struct stat status;

	if (fstat(file, &status))
		return -errno;
	if (changed_at)
		*changed_at = status.st_ctim.tv_sec * SECOND + status.st_ctim.tv_nsec;
	return status.st_size ? input_map(file, status.st_size, input) : -ENOEXEC;
}

/* Indexes the binary, or its debug information if `dwz` is given, even as an empty input. */
static struct index *index_in_child(struct input file, const struct input *dwz)
{
	autoclose int out = memfd_create("index", MFD_CLOEXEC);
	pid_t child = out < 0 ? -1 : fork_child();

	if (!child)
		exit_child(confine(&out, 1, CPU_SECONDS)
				   ?: (dwz ? index_debug_info(file, *dwz, out)
					   : runtimes_index_binary(file, out)));
	return wait_for_child(child) ? NULL : index_open(out);
}

int binary_open(const char *path, struct binary_file *binary)
{
	autoclose int file = open_regular(AT_FDCWD, path, 0);

	*binary = (struct binary_file){};
	if (file < 0)
		return file == -EINVAL ? -ENOEXEC : file;

	int error = map_file(file, &binary->bytes, &binary->changed_at);

	if (error || !(binary->index = index_in_child(binary->bytes, NULL)))
		return error ?: -ENOEXEC;

	const struct build_id *id = &index_header(binary->index)->links.build_id;

	text_hex(binary->build_id, id->bytes, id->size);
	return 0;
}

void binary_close(struct binary_file *binary)
{
	unmap(&binary->bytes);
	if (binary->index)
		index_close(binary->index);
	if (binary->debug)
		index_close(binary->debug);
	*binary = (struct binary_file){};
}

void binary_load_debug_info(struct binary_file *binary, const char *path)
{
	struct debug_search search = { path, &index_header(binary->index)->links, NO_PROCESS_ROOT };
	CLEANUP(debug_files_close) struct debug_files files;
	CLEANUP(unmap) struct input separate = {}, dwz = {};

	if (debug_files_find(&search, &files) ||
	    (files.debug >= 0 && map_file(files.debug, &separate, NULL)))
		return;
	if (files.dwz >= 0)
		map_file(files.dwz, &dwz, NULL);
	binary->debug = index_in_child(files.debug < 0 ? binary->bytes : separate, &dwz);
}

bool binary_find_symbol(const struct binary_file *binary, uint64_t address, struct symbol *symbol)
{
	return index_find_function(binary->index, binary->debug, address, symbol);
}

bool binary_find_line(const struct binary_file *binary, uint64_t address, struct source_line *line)
{
	return (binary->debug && index_find_line(binary->debug, address, line)) ||
	       index_find_line(binary->index, address, line);
}

struct cursor binary_bytes_at(const struct binary_file *binary, uint64_t address)
{
	struct cursor segments = index_section(binary->index, INDEX_SEGMENTS);

	for (const struct index_segment *segment;
	     (segment = cursor_take(&segments, sizeof(*segment)));) {
		struct cursor rest = cursor_from(
			cursor_over(binary->bytes.bytes, binary->bytes.size), segment->offset);

		if (address - segment->address < segment->size)
			return cursor_from(cursor_split(&rest, segment->size),
					   address - segment->address);
	}
	return (struct cursor){};
}
