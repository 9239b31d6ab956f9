/*
 * Opens, reads and writes files, lists folders, and passes descriptors between processes.
 * Unless its comment says otherwise, a function that returns an int returns 0 or a negative errno.
 */
#pragma once

#include <dirent.h>
#include <fcntl.h>

#include "base/buf.h"

/*
 * Resolves a path that someone untrusted chose, without opening the file. `root` is a descriptor of
 * the folder that counts as "/", such as a container's root, and neither ".." nor a symbolic link
 * can lead out of it. With AT_FDCWD, the path is resolved as usual. `flags` are those of open().
 * Returns an O_PATH descriptor, or -1 with errno set.
 */
int open_path(int root, const char *path, int flags);

/*
 * Resolves a path as open_path() does, and opens the file for reading. Returns a descriptor or a
 * negative errno. Anything but a regular file gives -EINVAL, because opening a device can have side
 * effects and opening a FIFO can block.
 */
int open_regular(int root, const char *path, int flags);

/* Appends the rest of the file to `out`. Returns -EFBIG if that is more than `limit` bytes. */
int read_all(int fd, size_t limit, struct buf *out);

/* Opens `path` relative to the folder `parent`, with any extra `flags`, and calls read_all(). */
int read_file(int parent, const char *path, int flags, size_t limit, struct buf *out);

/* Reads `size` bytes at `offset`. Returns their count, which is lower at the end or on an error. */
size_t read_at(int fd, void *bytes, size_t size, off_t offset);

/* Writes all the bytes, continuing after short writes and signals. */
int write_all(int fd, const void *bytes, size_t size);

/*
 * Returns the text of a small file, such as one in /proc, without its last newline. The caller
 * frees it. On failure it returns NULL and sets errno.
 */
char *read_text(const char *path_format, ...) PRINTF_LIKE(1);

/* Returns the decimal number that a file starts with, or `fallback` if it cannot be read. */
long read_number(const char *path, long fallback);

/* Works like `mkdir -p`. The last folder gets `mode`, and any missing parents get 0755. */
int make_directories(const char *path, mode_t mode);

/* An array that owns its strings. name_vec_free() frees them too. */
typedef VEC(char *) name_vec;

/* Adds the names in a folder to `names` and sorts it. Names that start with a dot are left out. */
int list_directory(int parent, const char *path, name_vec *names);
void name_vec_free(name_vec *names);

/* Sends one message on a Unix socket. Unless `fd` is negative, that descriptor is sent too. */
int send_message(int socket, const void *message, size_t size, int fd);

/*
 * Receives one message, and sets `fd` to the descriptor that came with it, or to -1. Returns -EPIPE
 * if fewer than `size` bytes came, as when the other end has closed.
 */
int receive_message(int socket, void *message, size_t size, int *fd);
