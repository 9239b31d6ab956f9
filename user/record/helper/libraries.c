/*
 * Lists a command's executable and libraries before it starts. The command's own
 * dynamic linker is asked, which is about to run with the same rights anyway.
 */
#include <errno.h>
#include <sys/mman.h>

#include "base/confine.h"
#include "base/io.h"
#include "base/text.h"
#include "record/helper/jobs.h"
#include "symbolizer/locate/links.h"

#define MAX_SCRIPT_DEPTH 4

static char *find_program(const char *name)
{
	autofree char *folders = must_strdup(getenv("PATH") ?: "/bin:/usr/bin");

	if (strchr(name, '/'))
		return access(name, X_OK) ? NULL : realpath(name, NULL);
	for (char *rest = folders, *folder; (folder = strsep(&rest, ":"));) {
		autofree char *path = must_asprintf("%s/%s", *folder ? folder : ".", name);

		if (!access(path, X_OK))
			return realpath(path, NULL);
	}
	return NULL;
}

static void list_libraries(const char *interpreter, const char *program, int out)
{
	autoclose int listing = memfd_create("listing", MFD_CLOEXEC);
	pid_t child = fork_child();

	if (!child) {
		dup2(listing, STDOUT_FILENO);
		dup2(listing, STDERR_FILENO);
		execl(interpreter, interpreter, "--list", program, NULL);
		exit_child(-errno);
	}
	wait_for_child(child);

	autofree char *text = read_text("/proc/self/fd/%d", listing);

	/* Each line is "NAME => PATH (ADDRESS)" or "PATH (ADDRESS)". */
	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		char *arrow = strstr(line, " => "), *address = strstr(line, " (0x");

		if (!address)
			continue;
		*address = '\0';

		autofree char *path =
			realpath(arrow ? arrow + 4 : line + strspn(line, "\t "), NULL);

		if (path)
			dprintf(out, "%s\n", path);
	}
}

static void list_program(const char *name, int depth, int out)
{
	autofree char *path = find_program(name);
	autoclose int file = path ? open_regular(AT_FDCWD, path, 0) : -1;
	char start[256] = "", first[256], second[256];
	struct elf_links links;

	if (file < 0 || depth > MAX_SCRIPT_DEPTH || read(file, start, sizeof(start) - 1) < 0)
		return;
	start[strcspn(start, "\n")] = '\0';

	int words = sscanf(start, "#! %255s %255s", first, second);

	if (words > 0) {
		list_program(words == 2 && ends_with(first, "/env") ? second : first, depth + 1,
			     out);
	} else if (!links_read(file, &links)) {
		dprintf(out, "%s\n", path);
		if (*links.interpreter)
			list_libraries(links.interpreter, path, out);
	}
}

int job_libraries(const struct job_context *context, const struct job_request *request,
		  struct job_reply *reply)
{
	int out = memfd_create("libraries", MFD_CLOEXEC);

	if (out < 0)
		return -errno;
	list_program(request->path, 0, out);
	return lseek(out, 0, SEEK_SET) ? -errno : out;
}
