/*
 * Readers tell retention which time they are at, so that it is not thinned under them. They do it
 * with a shared lock on the folder, in which byte N stands for the Nth minute since 1970.
 */
#pragma once

#include "model/time_span.h"

/* Returns a descriptor that holds the time until it is closed, or -1. */
int readers_hold(const char *path, struct time_span span);

bool readers_are_at(int folder, struct time_span span);
