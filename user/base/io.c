#include "base/io.h"

#include <errno.h>
#include <linux/openat2.h>
#include <stdarg.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#define SMALL_FILE_LIMIT (16 << 20)

int open_path(int root, const char *path, int flags)
{
	struct open_how how = { .flags = O_PATH | O_CLOEXEC | flags,
				.resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS };

	if (root == AT_FDCWD)
		return open(path, O_PATH | O_CLOEXEC | flags);
	return (int)syscall(__NR_openat2, root, path, &how, sizeof(how));
}

int open_regular(int root, const char *path, int flags)
{
	autoclose int found = open_path(root, path, flags);
	struct stat status;

	if (found < 0 || fstat(found, &status))
		return -errno;
	if (!S_ISREG(status.st_mode))
		return -EINVAL;

	autofree char *link = must_asprintf("/proc/self/fd/%d", found);
	int file = open(link, O_RDONLY | O_NONBLOCK | O_CLOEXEC);

	return file < 0 ? -errno : file;
}

int read_all(int fd, size_t limit, struct buf *out)
{
	for (size_t start = out->len;;) {
		size_t length = out->len, room = MAX(4096, MIN(length - start, 1 << 20));
		ssize_t got = TEMP_FAILURE_RETRY(read(fd, buf_extend(out, room), room));
		int error = got < 0 ? -errno : 0;

		buf_truncate(out, length + MAX(got, 0));
		if (got <= 0)
			return error;
		if (out->len - start > limit)
			return -EFBIG;
	}
}

int read_file(int parent, const char *path, int flags, size_t limit, struct buf *out)
{
	autoclose int file = openat(parent, path, O_RDONLY | O_CLOEXEC | flags);

	return file < 0 ? -errno : read_all(file, limit, out);
}

size_t read_at(int fd, void *bytes, size_t size, off_t offset)
{
	size_t done = 0;

	for (ssize_t got; done < size && (got = pread(fd, (char *)bytes + done, size - done,
						      offset + (off_t)done)) > 0;)
		done += got;
	return done;
}

int write_all(int fd, const void *bytes, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t put =
			TEMP_FAILURE_RETRY(write(fd, (const char *)bytes + done, size - done));

		if (put < 0)
			return -errno;
		done += put;
	}
	return 0;
}

char *read_text(const char *path_format, ...)
{
	char path[PATH_MAX];
	struct buf text = {};
	va_list args;

	va_start(args, path_format);
	vsnprintf(path, sizeof(path), path_format, args);
	va_end(args);

	int error = read_file(AT_FDCWD, path, 0, SMALL_FILE_LIMIT, &text);

	if (error) {
		free(text.at);
		errno = -error;
		return NULL;
	}
	if (text.len && vec_last(&text) == '\n')
		buf_truncate(&text, text.len - 1);
	return text.at;
}

long read_number(const char *path, long fallback)
{
	autofree char *text = read_text("%s", path);

	return text ? strtol(text, NULL, 10) : fallback;
}

int make_directories(const char *path, mode_t mode)
{
	autofree char *parent = must_strdup(path);

	for (char *slash = strchr(parent, '/'); slash; slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		if (slash[1])
			mkdir(parent, 0755);
		*slash = '/';
	}
	return mkdir(path, mode) && errno != EEXIST ? -errno : 0;
}

static int compare_names(const void *a, const void *b, void *context)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

int list_directory(int parent, const char *path, name_vec *names)
{
	struct dirent **entries;
	int count = scandirat(parent, path, &entries, NULL, NULL);

	if (count < 0)
		return -errno;
	for (int i = 0; i < count; i++) {
		if (entries[i]->d_name[0] != '.')
			vec_push(names, must_strdup(entries[i]->d_name));
		free(entries[i]);
	}
	free(entries);
	vec_sort(names, compare_names, NULL);
	return 0;
}

void name_vec_free(name_vec *names)
{
	vec_each(name, names)
		free(*name);
	vec_free(names);
}

union fd_control {
	struct cmsghdr header;
	char bytes[CMSG_SPACE(sizeof(int))];
};

int send_message(int socket, const void *message, size_t size, int fd)
{
	struct iovec part = { (void *)message, size };
	struct msghdr header = { .msg_iov = &part, .msg_iovlen = 1 };
	union fd_control control = { .bytes = {} };

	if (fd >= 0) {
		control.header.cmsg_len = CMSG_LEN(sizeof(fd));
		control.header.cmsg_level = SOL_SOCKET;
		control.header.cmsg_type = SCM_RIGHTS;
		memcpy(CMSG_DATA(&control.header), &fd, sizeof(fd));
		header.msg_control = &control;
		header.msg_controllen = sizeof(control);
	}
	return TEMP_FAILURE_RETRY(sendmsg(socket, &header, MSG_NOSIGNAL)) < 0 ? -errno : 0;
}

int receive_message(int socket, void *message, size_t size, int *fd)
{
	struct iovec part = { message, size };
	union fd_control control = { .bytes = {} };
	struct msghdr header = { .msg_iov = &part,
				 .msg_iovlen = 1,
				 .msg_control = &control,
				 .msg_controllen = CMSG_LEN(sizeof(*fd)) };
	ssize_t got = TEMP_FAILURE_RETRY(recvmsg(socket, &header, MSG_CMSG_CLOEXEC));

	*fd = -1;
	if (got < 0)
		return -errno;
	if (header.msg_controllen && control.header.cmsg_type == SCM_RIGHTS)
		memcpy(fd, CMSG_DATA(&control.header), sizeof(*fd));
	if ((size_t)got == size)
		return 0;
	close_at(fd);
	return -EPIPE;
}
