#include "analysis/annotate/binary.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/confine.h"
#include "base/text.h"

#define CPU_SECONDS 120

static void unmap(struct input *input)
{
	if (input->bytes)
		munmap(input->bytes, input->size);
	*input = (struct input){};
}

static int map_file(const char *path, struct input *input, int64_t *changed_at)
{
	struct stat status;

	/* Opening a device can have effects, and the path is whatever a process had mapped. */
	if (stat(path, &status))
		return -errno;
	if (!S_ISREG(status.st_mode) || !status.st_size)
		return -ENOEXEC;

	autoclose int file = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	void *bytes =
		file < 0 || fstat(file, &status)
			? MAP_FAILED
			: mmap(NULL, status.st_size, PROT_READ | PROT_WRITE, MAP_PRIVATE, file, 0);

	if (bytes == MAP_FAILED)
		return -errno;
	*input = (struct input){ bytes, status.st_size };
	*changed_at = status.st_ctim.tv_sec * SECOND + status.st_ctim.tv_nsec;
	return 0;
}

/* With `dwz`, which may be empty, it indexes debug information. */
static struct index *index_in_child(struct input file, const struct input *dwz)
{
	autoclose int out = memfd_create("index", MFD_CLOEXEC);
	pid_t child = out < 0 ? -1 : fork_child();

	if (!child)
		exit_child(confine(&out, 1, CPU_SECONDS)
				   ?: (dwz ? index_debug_info(file, *dwz, out)
					   : index_binary(file, out)));
	return wait_for_child(child) ? NULL : index_open(out);
}

int binary_open(const char *path, struct binary_file *binary)
{
	*binary = (struct binary_file){};

	int error = map_file(path, &binary->bytes, &binary->changed_at);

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

void binary_load_debug_info(struct binary_file *binary)
{
	CLEANUP(binary_close) struct binary_file separate = {};
	CLEANUP(unmap) struct input dwz = {};
	const struct binary_file *holder = binary;
	int64_t changed_at;

	if (!index_header(binary->index)->links.has_debug_info) {
		autofree char *path =
			must_asprintf("/usr/lib/debug/.build-id/%.2s/%s.debug", binary->build_id,
				      binary->build_id + strnlen(binary->build_id, 2));

		if (binary_open(path, &separate) || !streq(separate.build_id, binary->build_id))
			return;
		holder = &separate;
	}

	const char *shared = index_header(holder->index)->links.altlink;

	if (starts_with(shared, "/usr/lib/debug/"))
		map_file(shared, &dwz, &changed_at);
	binary->debug = index_in_child(holder->bytes, &dwz);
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
