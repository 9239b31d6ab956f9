#include "symbolizer/locate/debuginfod.h"

#include <elfutils/debuginfod.h>
#include <errno.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "base/confine.h"
#include "base/io.h"
#include "base/log.h"
#include "base/system/library.h"

#define DOWNLOAD_FOLDER "debuginfod"
#define MAX_DOWNLOAD_BYTES "2147483648"

/* The library is loaded here, so that the recorder carries no HTTP or TLS code. */
static int download(const char *urls, const struct build_id *id)
{
	void *library = library_load("libdebuginfod.so.1");

	if (!library) {
		log_warning("--debuginfod needs the package libdebuginfod1: %s", library_problem());
		return -ENOENT;
	}

	typeof(debuginfod_begin) *begin = library_function(library, debuginfod_begin);
	typeof(debuginfod_find_debuginfo) *find =
		library_function(library, debuginfod_find_debuginfo);

	setenv("DEBUGINFOD_URLS", urls, true);
	setenv("DEBUGINFOD_CACHE_PATH", ".", true);
	setenv("DEBUGINFOD_MAXSIZE", MAX_DOWNLOAD_BYTES, false);

	debuginfod_client *client = begin && find ? begin() : NULL;

	return client ? find(client, id->bytes, (int)id->size, NULL) : -ENOMEM;
}

/* The child enters its folder first, because without privileges it cannot search the cache. */
static int enter_download_folder(int cache)
{
	mkdirat(cache, DOWNLOAD_FOLDER, 0700);

	autoclose int folder = openat(cache, DOWNLOAD_FOLDER, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);

	return folder < 0 || (!geteuid() && fchown(folder, NOBODY, NOBODY)) || fchdir(folder)
		       ? -errno
		       : 0;
}

int debuginfod_fetch(const struct debuginfod *servers, const struct build_id *id)
{
	int sockets[2], file, error;

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets))
		return -errno;

	autoclose int ours = sockets[0], theirs = sockets[1];
	pid_t child = fork_child();

	if (!child) {
		error = enter_download_folder(servers->cache);
		close_others((int[]){ STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO, theirs }, 4);
		file = error ?: drop_privileges(NOBODY, NOBODY) ?: download(servers->urls, id);
		exit_child(send_message(theirs, "", 1, file));
	}
	close_at(&theirs);
	error = receive_message(ours, &(char){ 0 }, 1, &file);
	if (wait_for_child(child) == -EINTR && file < 0)
		return -EINTR;
	return error ?: file < 0 ? -ENOENT : file;
}
