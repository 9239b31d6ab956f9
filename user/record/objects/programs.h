/*
 * A program is a file under the name that it was started by. One file can be several
 * programs through links, as busybox is, or have a misleading name: Debian's
 * redis-server is a link to redis-check-rdb.
 */
#pragma once

#include "record/objects/objects.h"

/*
 * BPF has met this program. `path` is its file's, as the process has it mapped. If the process has
 * another name, the helper looks for the link that gave it.
 */
void programs_sighted(struct objects *objects, const struct object_event *event, const char *path);

/* Returns the key of the program's file. */
uint64_t programs_file(const struct objects *objects, uint64_t key);

/* The path that the program knows the file by, or NULL if that is not the program's file. */
const char *programs_path(const struct objects *objects, uint64_t key, uint64_t file);
