#include "record/runtimes/advice.h"

#include <errno.h>
#include <sys/mman.h>

#include "base/confine.h"
#include "base/io.h"
#include "base/text.h"
#include "record/helper/inputs.h"
#include "record/objects/places/runtime_processes.h"
#include "record/reader/discover.h"
#include "record/runtimes/runtimes.h"

#define PARSER_SECONDS 10

/* Other processes are left alone, since reading a process's mappings takes its lock. */
static const struct runtime *runtime_by_name(uint32_t pid)
{
	autofree char *link = must_asprintf("/proc/%u/exe", pid);
	char path[PATH_MAX] = "";

	if (readlink(link, path, sizeof(path) - 1) > 0)
		runtime_each(runtime, all_runtimes)
			if (runtime_has_usual_name(runtime, path))
				return runtime;
	return NULL;
}

static void add_sentence(struct buf *advice, const char *sentence)
{
	if (sentence)
		buf_printf(advice, "%s%s", advice->len ? " " : "", sentence);
}

/* Whether a reader serves the process. If one was found and does not, `why` says so. */
static bool is_served(uint32_t pid, struct buf *why)
{
	autoclose int result = memfd_create("discovery", MFD_CLOEXEC);
	autoclose int memory = discover_runtime(runtime_calls.reader_of, pid, result);
	struct discovery found;

	if (memory == -EACCES || memory == -EPERM)
		add_sentence(why, MEMORY_REFUSED);
	if (memory < 0 || !discovery_read(result, &found))
		return false;

	const struct runtime *runtime = runtime_by_id(all_runtimes, found.for_bpf.runtime);

	if (runtime && found.status == FOUND_UNSUPPORTED) {
		autofree char *trouble =
			describe_unsupported(runtime, found.version, found.lacking);

		add_sentence(why, trouble);
	}
	return runtime && found.status != FOUND_UNSUPPORTED;
}

static int index_in_child(int file, int out)
{
	struct input_file opened = { file };
	struct input binary;

	return input_hash(&opened, 0)		       ?:
	       input_load(&opened, 0, &binary)	       ?:
	       confine(&out, 1, PARSER_SECONDS) ?: runtimes_index_binary(binary, out);
}

/* What the recorder would detect in the file. Many workers run the same one. */
static struct index_runtime detect_in_file(const char *path)
{
	static struct {
		dev_t device;
		ino_t inode;
		struct index_runtime detected;
	} known[16];
	autoclose int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	autoclose int out = memfd_create("index", MFD_CLOEXEC);
	struct index_header header = {};
	struct stat status;

	if (fstat(file, &status) || !S_ISREG(status.st_mode))
		return header.runtime;

	typeof(*known) *entry = &known[status.st_ino % ARRAY_SIZE(known)];

	if (entry->device == status.st_dev && entry->inode == status.st_ino)
		return entry->detected;

	pid_t child = fork_child();

	if (!child) {
		alarm(PARSER_SECONDS);
		exit_child(index_in_child(file, out));
	}
	if (!wait_for_child(child))
		read_at(out, &header, sizeof(header), 0);
	header.runtime.version[sizeof(header.runtime.version) - 1] = '\0';
	*entry = (typeof(*entry)){ status.st_dev, status.st_ino, header.runtime };
	return header.runtime;
}

/* The interpreter is in the program, or in a library that is named after it. */
static void check_interpreter(const struct runtime *runtime, uint32_t pid, struct buf *why)
{
	autofree char *maps = read_text("/proc/%u/maps", pid);

	for (char *rest = maps, *line; !why->len && (line = strsep(&rest, "\n"));) {
		if (!strstr(line, " r-xp ") || !runtime_has_usual_name(runtime, line))
			continue;

		uint64_t start = strtoull(line, &line, 16), end = strtoull(line + 1, NULL, 16);
		autofree char *path = must_asprintf("/proc/%u/map_files/%lx-%lx", pid, start, end);
		struct index_runtime detected = detect_in_file(path);

		if (detected.role == ROLE_INTERPRETER && !detected.state_address) {
			autofree char *trouble =
				describe_unsupported(runtime, detected.version, "");

			add_sentence(why, trouble);
		}
	}
}

char *runtimes_advise_on_process(uint32_t pid, bool reads_user_memory)
{
	const struct runtime *named = runtime_by_name(pid);
	struct buf advice = {};

	if (named && !named->reader && reads_user_memory)
		check_interpreter(named, pid, &advice);
	else if (named && !named->reader)
		add_sentence(&advice,
			     "On this kernel, flamelog cannot read the frames of interpreters.");
	else if (named && !(reads_user_memory && is_served(pid, &advice)))
		runtime_each(runtime, all_runtimes)
			if (runtime->advise_on_process)
				add_sentence(&advice, runtime->advise_on_process(pid));
	return advice.at;
}
