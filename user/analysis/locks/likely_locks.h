/*
 * Guesses a lock from its caller. A sample does not say which lock it was spinning for, but many
 * kernel functions take only one.
 */
#pragma once

#include "model/names/spin_functions.h"

/* Returns the lock's name, or NULL if the function is not known to take one of that kind. */
const char *lock_likely_wanted_by(enum spin_kind kind, const char *function);
