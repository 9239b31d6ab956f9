/* Perf maps, kallsyms, Python's line tables, names and times. */
#include "fuzz.h"

#include "base/dates/recurring_time.h"
#include "base/dates/time_parser.h"
#include "exchange/bundle/frame_file.h"
#include "model/frame_name.h"
#include "record/runtimes/python/lines.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	autofree char *text = must_asprintf("%.*s", (int)size, size ? (const char *)bytes : "");
	char frame[FRAME_NAME_SIZE];
	struct written_time since, until;

	use_index(index_from(index_perf_map, bytes, size));
	use_index(index_from(index_kallsyms, bytes, size));
	python_line_at(size % 3, cursor_over(bytes, size), INT32_MAX, size);
	if (!written_time_parse(text, 20000 * DAY, &since) &&
	    !written_time_parse(size % 2 ? "03:12" : "Feb 29", 20000 * DAY, &until)) {
		written_times_pair(&since, &until);
		written_times_pair(&until, &since);
	}
	frame_file_start(text);
	frame_function_after_file(text);
	frame_name_make(frame, text, FRAME_USER);
	if (strpbrk(frame, ";\n\033") || frame_name_kind(frame, &size) != FRAME_USER)
		abort();
	return 0;
}
