/*
 * Libraries that are loaded on first use, so that a command that does not need one neither maps it
 * nor needs it installed. The self-contained program has them linked in, and loads nothing.
 *
 * library_load() takes a file name, and returns a handle. If it returns NULL, library_problem()
 * says why. library_function() takes the handle and a declared function's name, without quotes.
 */
#pragma once

#ifdef SELF_CONTAINED
#define library_load(file) ((void *)(file))
#define library_function(library, name) (name)
#define library_problem() ""
#else
#include <dlfcn.h>

#define library_load(file) dlopen(file, RTLD_NOW)
#define library_function(library, name) ((typeof(name) *)dlsym(library, #name))
#define library_problem() dlerror()
#endif
