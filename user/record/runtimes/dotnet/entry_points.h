/* Reads which method each function of a ReadyToRun file belongs to. */
#pragma once

#include "base/cursor.h"
#include "base/vec.h"

/* It is a method of another assembly, or several methods have the same code. */
#define METHOD_IS_UNKNOWN UINT32_MAX

/*
 * Each sets the method's row in the metadata, at the number of its first function in `methods`.
 * The first reads the table of plain methods, and the second that of instances of generic ones.
 */
void entry_points_read_plain(struct cursor table, u32_vec *methods);
void entry_points_read_generic(struct cursor table, u32_vec *methods);
