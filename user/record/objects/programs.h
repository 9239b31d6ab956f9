/*
 * A program is a file under the name that it was started by. One file can be several
 * programs through links, as busybox is, or have a misleading name: Debian's
 * redis-server is a link to redis-check-rdb.
 */
#pragma once

#include "record/objects/objects.h"

/* `path` is the file's, as the process has it mapped. */
void programs_sighted(struct objects *objects, const struct object_event *event, const char *path);

/* The key of a program's file. */
uint64_t programs_file(const struct objects *objects, uint64_t key);

/* The path that the program knows the file by, or NULL if that is not the program's file. */
const char *programs_path(const struct objects *objects, uint64_t key, uint64_t file);
