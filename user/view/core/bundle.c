#include "view/core/bundle.h"

#include "base/clock.h"

char *bundle_description(const char *path, const struct metadata *first,
			 const struct bundle_times *times)
{
	const char *kernel, *arch, *model;
	json_int_t cpus, memory;
	struct buf text = {};

	buf_printf(&text, "a bundle from %s", first->host);
	if (!json_unpack(first->facts, "{ss ss ss sI sI}", "kernel", &kernel, "arch", &arch,
			 "cpu_model", &model, "cpus", &cpus, "memory_bytes", &memory))
		buf_printf(&text, " (Linux %s, %s, %lld CPUs%s%s, %.1f GiB)", kernel, arch, cpus,
			   *model ? " of " : "", model, (double)memory / (1 << 30));
	/* The recording may have begun too late to give the baseline that was asked for. */
	if (first->spans.len &&
	    MAX(first->spans.at[0].start, times->baseline_start) < times->selected.start)
		buf_printf(&text,
			   ". To compare it with its baseline: flamelog diff --dir %s --at '%s'",
			   path, time_text(times->selected.start).text);
	return text.at;
}
