/* Compression in the gzip format. */
#pragma once

#include "base/buf.h"

/*
 * Compresses `bytes` at one of zlib's levels, and appends the result to `out` as one gzip member.
 * Returns false if zlib fails, or if the input is 4 GiB or more.
 */
bool gzip_pack(const struct buf *bytes, int level, struct buf *out);
