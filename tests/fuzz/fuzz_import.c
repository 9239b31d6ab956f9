/* The text that `import` reads, and the rollups that readers keep. */
#include <sys/mman.h>

#include "base/clock.h"
#include "base/io.h"
#include "exchange/import/import.h"
#include "fuzz.h"
#include "store/archive/rollup_codec.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	CLEANUP(imported_free) struct imported imported;
	CLEANUP(chunk_vec_free) chunk_vec chunks = {};
	const struct import_options options = {};
	int file = memfd_create("text", 0);

	imported_init(&imported, 10 * MILLISECOND);
	if (write_all(file, bytes, size) || lseek(file, 0, SEEK_SET))
		abort();
	if (import_read(file, "text", &options, &imported) &&
	    import_place(&imported, &options, 20000 * DAY).span.start < 0)
		abort();
	rollup_decode(cursor_over(bytes, size), &chunks);
	return 0;
}
