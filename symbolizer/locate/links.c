#include "symbolizer/locate/links.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/confine.h"
#include "base/io.h"
#include "symbolizer/index/index.h"
#include "symbolizer/indexer.h"

#define CPU_SECONDS 5

static int parse_confined(int fd, size_t size, int answer)
{
	struct elf_links links = {};
	struct input input = {};

	if (confine((int[]){ fd, answer }, 2, CPU_SECONDS) || input_map(fd, size, &input))
		return -ENOEXEC;
	return index_read_links(input, &links) ?: write_all(answer, &links, sizeof(links));
}

int links_read(int fd, struct elf_links *links)
{
	autoclose int answer = memfd_create("links", MFD_CLOEXEC);
	struct stat status;

	if (answer < 0 || fstat(fd, &status))
		return -errno;

	pid_t child = fork_child();

	if (!child)
		exit_child(parse_confined(fd, status.st_size, answer));

	int error = wait_for_child(child);

	if (error == -EINTR || error == -EAGAIN)
		return error;
	if (error || pread(answer, links, sizeof(*links), 0) != sizeof(*links))
		return -ENOEXEC;
	elf_links_check(links);
	return 0;
}
