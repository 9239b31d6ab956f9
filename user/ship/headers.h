/* Reads the HTTP headers that a user adds to each request. They hold secrets, so none is logged. */
#pragma once

#include "base/io.h"

/* Adds "NAME: VALUE", unless there is a header of that name already. */
void headers_add(name_vec *headers, const char *name, const char *value);

/* These two log why, if they return false. The file has a NAME: VALUE on each line. */
bool headers_read_file(name_vec *headers, const char *path);

/* The variable has OpenTelemetry's form, NAME=VALUE,... with percent-encoded values, or is unset.
 */
bool headers_read_variable(name_vec *headers, const char *variable);
