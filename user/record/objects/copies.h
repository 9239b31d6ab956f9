/* Code that a program has moved out of its file's mapping, as onto huge pages. */
#pragma once

#include "record/objects/objects.h"

/*
 * Has the helper compare the memory with the file at `path`. If they agree, BPF unwinds and names
 * the copy as that file.
 */
void copies_sighted(struct objects *objects, const struct object_event *event, const char *path);
