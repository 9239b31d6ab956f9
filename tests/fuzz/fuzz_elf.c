/* CFI, symbols, PLT, code without CFI, Go's tables and DWARF. */
#include "fuzz.h"
#include "record/runtimes/runtimes.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	use_index(index_from(runtimes_index_binary, bytes, size));
	use_index(index_from(index_own_debug_info, bytes, size));
	return 0;
}
