/* Whole-file reads and writes, and messages that carry a descriptor. Errors are negative errno. */
#pragma once

#include <dirent.h>
#include <fcntl.h>

#include "base/buf.h"

/* Appends all that is left to read. More than `limit` bytes is -EFBIG. */
int read_all(int fd, size_t limit, struct buf *out);

/* The same for a path under `parent`, opened with `flags` added. */
int read_file(int parent, const char *path, int flags, size_t limit, struct buf *out);

/* Reads until the size or the file's end is reached, and returns how much that was. */
size_t read_at(int fd, void *bytes, size_t size, off_t offset);

int write_all(int fd, const void *bytes, size_t size);

/* A small file, such as one in /proc, without its last newline. NULL sets errno. */
char *read_text(const char *path_format, ...) PRINTF_LIKE(1);

/* The number that a file starts with, or `fallback` if it cannot be read. */
long read_number(const char *path, long fallback);

/* Like mkdir -p. Missing parents get the usual mode. */
int make_directories(const char *path, mode_t mode);

typedef VEC(char *) name_vec;

/* The sorted names in a folder, less those that start with a dot. */
int list_directory(int parent, const char *path, name_vec *names);
void name_vec_free(name_vec *names);

/* One message on a Unix socket, with a descriptor unless it is negative. */
int send_message(int socket, const void *message, size_t size, int fd);

/* A message of another size is -EPIPE. `fd` is -1 if none came. */
int receive_message(int socket, void *message, size_t size, int *fd);
