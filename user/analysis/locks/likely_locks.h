/* A sample does not say which lock it spun on, but many kernel functions want only one. */
#pragma once

#include "model/spin_functions.h"

/* NULL if the function is not known to wait for one lock in that way. */
const char *lock_likely_wanted_by(enum spin_kind kind, const char *function);
