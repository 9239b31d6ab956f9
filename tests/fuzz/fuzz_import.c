/* The text that `import` reads. */
#include <sys/mman.h>

#include "base/clock.h"
#include "base/io.h"
#include "exchange/import/import.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	CLEANUP(imported_free) struct imported imported;
	const struct import_options options = {};
	int file = memfd_create("text", 0);

	imported_init(&imported, 10 * MILLISECOND);
	if (write_all(file, bytes, size) || lseek(file, 0, SEEK_SET))
		abort();
	if (import_read(file, "text", &options, &imported) &&
	    import_place(&imported, &options, 20000 * DAY).span.start < 0)
		abort();
	return 0;
}
