/* Perf maps, kallsyms, Python's line tables, names and times. */
#include "fuzz.h"

#include "base/clock.h"
#include "record/python.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	autofree char *text = must_asprintf("%.*s", (int)size, size ? (const char *)bytes : "");
	char frame[FRAME_NAME_SIZE];
	int64_t time;

	use_index(index_from(index_perf_map, bytes, size));
	use_index(index_from(index_kallsyms, bytes, size));
	python_line_at(cursor_over(bytes, size), INT32_MAX, size);
	time_parse(text, 20000 * DAY, &time);
	frame_name_make(frame, text, FRAME_USER);
	if (strpbrk(frame, ";\n\033") || frame_name_kind(frame, &size) != FRAME_USER)
		abort();
	return 0;
}
