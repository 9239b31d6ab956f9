/* Takes the events that BPF sends through its ring, and hands each to the module for its kind. */
#pragma once

#include "record/objects/snapshots.h"

/* `event` starts with a struct event_header, and need last only for the call. */
void intake_take_event(struct objects *objects, struct snapshots *snapshots, const void *event);
