#include "base/gzip.h"

#include <zlib.h>

#define GZIP_WINDOW (16 + MAX_WBITS)
#define GZIP_MEMORY_LEVEL 8

bool gzip_pack(const struct buf *bytes, int level, struct buf *out)
{
	z_stream stream = { .next_in = (Bytef *)bytes->at, .avail_in = bytes->len };
	Bytef packed[1 << 16];
	int status = bytes->len > UINT32_MAX ? Z_BUF_ERROR
					     : deflateInit2(&stream, level, Z_DEFLATED, GZIP_WINDOW,
							    GZIP_MEMORY_LEVEL, Z_DEFAULT_STRATEGY);

	while (status == Z_OK) {
		stream.next_out = packed;
		stream.avail_out = sizeof(packed);
		status = deflate(&stream, Z_FINISH);
		buf_add(out, packed, sizeof(packed) - stream.avail_out);
	}
	deflateEnd(&stream);
	return status == Z_STREAM_END;
}
