/*
 * Shortens a name so that the function's own part survives. It takes these steps until it fits:
 *
 *     shop::cart::List<int, Pool>::insert    the whole name
 *     shop::cart::List<…>::insert            without what is in brackets
 *     …List<…>::insert                       without its outer scopes, one by one
 *     inse…                                  without its end
 *
 * Browsers follow the same rule, in view/flame/label.js. Change the two together:
 * tests/cli/web/test_long_names.py compares them.
 */
#pragma once

#include "model/frame_name.h"

/*
 * Fits a UTF-8 name into the width of `columns` ASCII characters. The result is empty if too little
 * would be left of it. The caller frees it.
 */
char *name_fit(const char *name, enum frame_kind kind, int columns);
