#pragma once

#include "base/buf.h"

/* Appends the bytes as one gzip member. False if there are 4 GiB of them or more. */
bool gzip_pack(const struct buf *bytes, int level, struct buf *out);
