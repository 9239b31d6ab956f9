/*
 * Finds the file inside a frame's name, so that redaction can hide it. Each runtime and profiler
 * has its own way of writing one: "f (/srv/a.py:12)", "JS:*f /srv/Acme Corp/a.js:1:2",
 * "py::f:a.py", "f@lib/a.rb:3", "mysqld`f".
 */
#pragma once

#include "base/mem.h"

/*
 * Returns the point where the function ends and its file starts, or NULL if the name has no file. A
 * path can hold any character, so treat the whole rest of the name as part of it.
 */
const char *frame_file_start(const char *name);

/* Returns the start of the function if it comes after its file, and NULL otherwise. */
const char *frame_function_after_file(const char *name);
