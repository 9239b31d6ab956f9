#include "record/runtimes/perf_map/jit_process.h"

#include "base/io.h"
#include "base/text.h"
#include "record/helper/open_files.h"

#define MAX_ARGUMENT_BYTES (4U << 20)
#define MAX_MAPPINGS_READ 100000

uint64_t jit_process_status(uint32_t pid, const char *field, int base)
{
	autofree char *status = read_text("/proc/%u/status", pid);

	for (char *rest = status, *line; (line = strsep(&rest, "\n"));)
		if (starts_with(line, field) && strchr(line, '\t'))
			return strtoull(strrchr(line, '\t'), NULL, base);
	return 0;
}

static enum jit_runtime runtime_from_mappings(uint32_t pid)
{
	autofree char *path = must_asprintf("/proc/%u/maps", pid), *line = NULL;
	autofclose FILE *maps = fopen(path, "re");
	size_t room = 0;

	for (int i = 0; maps && i < MAX_MAPPINGS_READ && getline(&line, &room, maps) > 0; i++) {
		if (strstr(line, "/libjvm.so"))
			return JIT_JAVA;
		if (strstr(line, "/libnode.so") || ends_with(line, "/node\n") ||
		    strstr(line, "/node (deleted)"))
			return JIT_NODE;
	}
	return JIT_OTHER;
}

static bool file_holds(int fd, const char *text)
{
	autobuf struct buf bytes = {};

	read_all(fd, MAX_ARGUMENT_BYTES, &bytes);
	return memmem(bytes.at, bytes.len, text, strlen(text));
}

/* The JVM lists its options there, also those that came from a file. */
static bool performance_data_holds(int root, uint32_t inner_pid, const char *text)
{
	CLEANUP(name_vec_free) name_vec names = {};

	list_directory(root, "tmp", &names);
	vec_each(name, &names) {
		autofree char *path = must_asprintf("/tmp/%s/%u", *name, inner_pid);
		autoclose int file = starts_with(*name, "hsperfdata_")
					     ? open_regular(root, path, O_NOFOLLOW)
					     : -1;

		if (file >= 0 && file_holds(file, text))
			return true;
	}
	return false;
}

static bool has_option(uint32_t pid, int root, uint32_t inner_pid, const char *option)
{
	static const char *const sources[] = { "cmdline", "environ" };

	for (size_t i = 0; i < ARRAY_SIZE(sources); i++) {
		autofree char *path = must_asprintf("/proc/%u/%s", pid, sources[i]);
		autoclose int file = open(path, O_RDONLY | O_CLOEXEC);

		if (file >= 0 && file_holds(file, option))
			return true;
	}
	return performance_data_holds(root, inner_pid, option);
}

void jit_process_inspect(const struct sighting *seen, int root, struct jit_state *state)
{
	uint32_t pid = seen->pid;

	state->uid = jit_process_status(pid, "Uid:", 10);
	state->gid = jit_process_status(pid, "Gid:", 10);
	state->inner_pid = jit_process_status(pid, "NSpid:", 10);
	state->runtime = runtime_from_mappings(pid);
	if (state->runtime != JIT_JAVA)
		return;
	state->refuses_attach =
		has_option(pid, root, state->inner_pid, "-XX:+DisableAttachMechanism");
	if (!has_option(pid, root, state->inner_pid, "-XX:+PreserveFramePointer") ||
	    has_option(pid, root, state->inner_pid, "-XX:-PreserveFramePointer"))
		state->runtime = JIT_JAVA_WITHOUT_FRAMES;
}

const char *jit_advice(const struct jit_state *state)
{
	if (state->runtime == JIT_JAVA_WITHOUT_FRAMES)
		return state->has_map
			       ? "Start Java with -XX:+PreserveFramePointer for whole stacks."
			       : "Start Java with -XX:+PreserveFramePointer for whole stacks, and "
				 "record with --java-maps for method names.";
	if (state->has_map || state->runtime == JIT_UNCHECKED)
		return NULL;
	if (state->runtime == JIT_NODE)
		return "Start Node with --perf-basic-prof --interpreted-frames-native-stack for "
		       "JavaScript names.";
	if (state->runtime == JIT_OTHER)
		return "Its JIT code has no names or callers, since it writes no "
		       "/tmp/perf-PID.map.";
	return state->refuses_attach ? "This JVM gives no method names. That takes Java 17 or "
				       "later, without -XX:+DisableAttachMechanism."
				     : "Record with --java-maps for Java method names.";
}

const char *jit_advice_on_process(uint32_t pid)
{
	autoclose int root = open_process_root(pid);
	struct jit_state state = {};

	jit_process_inspect(&(struct sighting){ .pid = pid }, root, &state);

	autofree char *path = must_asprintf("/tmp/perf-%u.map", state.inner_pid);
	autoclose int map = open_path(root, path, O_NOFOLLOW);

	state.has_map = map >= 0;
	return root >= 0 && state.runtime != JIT_OTHER ? jit_advice(&state) : NULL;
}
