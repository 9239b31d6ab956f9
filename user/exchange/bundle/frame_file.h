/*
 * Runtimes and other profilers put a file into a frame's name, each in its own way:
 * "f (/srv/a.py:12)", "JS:*f /srv/Acme Corp/a.js:1:2", "py::f:a.py", "f@lib/a.rb:3", "mysqld`f".
 */
#pragma once

#include "base/mem.h"

/*
 * Where the function ends and its file starts, or NULL if the name has no file. A path can hold
 * anything, so all from there on may be part of it.
 */
const char *frame_file_start(const char *name);

/* Where the function starts, if it follows its file. Else NULL. */
const char *frame_function_after_file(const char *name);
