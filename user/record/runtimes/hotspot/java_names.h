/* Turns the JVM's spelling of a name into the one that people know. */
#pragma once

#include "base/buf.h"
#include "base/cursor.h"

/* Appends text in the JVM's modified UTF-8 as standard UTF-8. */
void java_add_text(struct buf *out, struct cursor text);

/*
 * Rewrites "com/acme/Cart$$Lambda$14+0x000080c01234" as "com.acme.Cart$$Lambda". A class that is
 * generated at run time loses the number or address that differs between runs.
 */
void java_tidy_class(struct buf *name);
