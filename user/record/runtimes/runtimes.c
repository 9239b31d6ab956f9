#include "record/runtimes/runtimes.h"

#include <errno.h>
#include <fnmatch.h>
#include <sys/mman.h>

#include "base/text.h"
#include "record/objects/runtime_processes.h"
#include "record/reader/discover.h"

#define DECLARE(NAME, name) extern const struct runtime name##_runtime;
#define POINT_AT(NAME, name) &name##_runtime,

FOR_EACH_RUNTIME(DECLARE)

const struct runtime *const all_runtimes[] = { FOR_EACH_RUNTIME(POINT_AT) NULL };

static void detect(const struct elf_file *file, struct builder *builder)
{
	runtime_each(runtime, all_runtimes)
		if (runtime->detect)
			runtime->detect(file, builder);
}

int runtimes_index_binary(struct input binary, int out)
{
	return index_binary(binary, detect, out);
}

static int parse_binary(const struct input *inputs, int out)
{
	return runtimes_index_binary(inputs[0], out);
}

static int run_job(const struct job_context *context, const struct job_request *request,
		   struct job_reply *reply)
{
	const struct runtime *runtime = runtime_by_id(all_runtimes, request->runtime);

	return runtime && runtime->run_job ? runtime->run_job(context, request, reply) : -EINVAL;
}

static const struct runtime_reader *reader_of(uint32_t id)
{
	const struct runtime *runtime = runtime_by_id(all_runtimes, id);

	return runtime ? runtime->reader : NULL;
}

const struct runtime_calls runtime_calls = { parse_binary, run_job, reader_of };

/* Others are left alone, since reading a process's mappings takes its lock. */
static bool has_usual_name(uint32_t pid)
{
	autofree char *link = must_asprintf("/proc/%u/exe", pid);
	char path[PATH_MAX] = "";

	if (readlink(link, path, sizeof(path) - 1) < 0)
		return false;
	if (ends_with(path, " (deleted)"))
		*strrchr(path, ' ') = '\0';
	runtime_each(runtime, all_runtimes) {
		autofree char *pattern =
			must_asprintf("*/@(%s)", runtime->reader ? runtime->reader->programs : "");

		if (runtime->reader && !fnmatch(pattern, path, FNM_EXTMATCH))
			return true;
	}
	return false;
}

/* Whether a reader serves the process. If one was found and does not, `why` says so. */
static bool is_served(uint32_t pid, struct buf *why)
{
	autoclose int result = memfd_create("discovery", MFD_CLOEXEC);
	autoclose int memory = discover_runtime(reader_of, pid, result);
	struct discovery found;

	if (memory == -EACCES || memory == -EPERM)
		buf_add_text(why, MEMORY_REFUSED " ");
	if (memory < 0 || !discovery_read(result, &found) || !reader_of(found.for_bpf.runtime))
		return false;
	if (found.status == FOUND_UNSUPPORTED) {
		autofree char *trouble =
			describe_unsupported(reader_of(found.for_bpf.runtime), &found);

		buf_printf(why, "%s ", trouble);
	}
	return found.status != FOUND_UNSUPPORTED;
}

char *runtimes_advise_on_process(uint32_t pid, bool reads_user_memory)
{
	struct buf advice = {};

	if (!has_usual_name(pid) || (reads_user_memory && is_served(pid, &advice)))
		return advice.at;
	runtime_each(runtime, all_runtimes) {
		const char *more =
			runtime->advise_on_process ? runtime->advise_on_process(pid) : NULL;

		if (more)
			buf_printf(&advice, "%s ", more);
	}
	if (advice.len)
		buf_truncate(&advice, advice.len - 1);
	return advice.at;
}
