#include "record/helper/open_files.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>

#include "base/clock.h"
#include "base/io.h"
#include "record/kernel/identify.h"

/* Two mappings, four roots, and the recorder's own root. */
#define CANDIDATE_COUNT 7

#define START_TIME_FIELD 22

bool sighted_process_is_alive(const struct sighting *seen)
{
	autofree char *stat = read_text("/proc/%u/stat", seen->pid);
	const char *field = stat ? strrchr(stat, ')') : NULL;

	for (int number = 2; field && number < START_TIME_FIELD; number++)
		field = strchr(field + 1, ' ');
	return field &&
	       strtoull(field, NULL, 10) == seen->start_time / (SECOND / sysconf(_SC_CLK_TCK));
}

int open_process_root(uint32_t pid)
{
	autofree char *path = must_asprintf("/proc/%u/root", pid);
	int root = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);

	return root < 0 ? -errno : root;
}

int open_lasting_root(int identify, uint32_t root)
{
	if (root == identify_self(identify, ASK_ROOT, NULL))
		return open_process_root(getpid());
	return root && root == identify_self(identify, ASK_ROOT_OF_INIT, NULL)
		       ? open_process_root(1)
		       : -ESRCH;
}

/* Only a mapping shows the inode that the sampler sees, under overlayfs. */
static uint64_t key_of(int identify, int file)
{
	void *mapping = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE, file, 0);

	if (mapping == MAP_FAILED)
		return 0;

	uint64_t key = identify_self(identify, ASK_FILE_KEY, mapping);

	munmap(mapping, 1);
	return key;
}

static int open_candidate(const struct job_request *request, int number)
{
	const struct sighting *seen = &request->sighting;
	/* A short-lived process is often gone, and its parent often has the same root. */
	const uint32_t roots[] = { seen->tid, seen->pid, seen->parent_pid, 1 };

	if (number < 2) {
		autofree char *link = must_asprintf("/proc/%u/map_files/%llx-%llx", roots[number],
						    seen->start, seen->end);

		return open_regular(AT_FDCWD, link, 0);
	}
	if (number - 2 < (int)ARRAY_SIZE(roots)) {
		autoclose int root = open_process_root(roots[number - 2]);

		return root < 0 ? root : open_regular(root, request->path, 0);
	}
	return open_regular(AT_FDCWD, request->path, 0);
}

int open_sampled_file(int identify, const struct job_request *request, uint64_t *key)
{
	for (int number = 0; number < CANDIDATE_COUNT; number++) {
		autoclose int file = open_candidate(request, number);
		uint64_t found = file < 0 ? 0 : key_of(identify, file);

		if (found && (found == request->key || !request->key)) {
			*key = found;
			return take_fd(&file);
		}
	}
	return -ENOENT;
}
