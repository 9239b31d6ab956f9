#include "record/reader/discover.h"

#include <errno.h>

#include "base/confine.h"
#include "base/io.h"

#define MAX_MAPPINGS_READ 200000
#define MAX_IMAGES 2048
#define DISCOVERY_SECONDS 3

/* Lines are "START-END r-xp OFFSET DEVICE INODE PATH". */
u64_vec discover_images(uint32_t pid)
{
	u64_vec starts = {};
	autofree char *path = must_asprintf("/proc/%u/maps", pid), *line = NULL;
	autofclose FILE *maps = fopen(path, "re");
	uint64_t first_byte = 0;
	size_t room = 0;

	for (int i = 0; maps && i < MAX_MAPPINGS_READ && starts.len < MAX_IMAGES &&
			getline(&line, &room, maps) > 0;
	     i++) {
		const char *rights = strchr(line, ' ');

		if (!rights || strlen(rights) < sizeof(" r-xp "))
			continue;
		if (strchr(line, '/') && rights[4] == 'p' && !strtoull(rights + 5, NULL, 16))
			first_byte = strtoull(line, NULL, 16);
		/* The code may have been moved onto huge pages, and then has no path. */
		if (rights[3] == 'x' && first_byte) {
			vec_push(&starts, first_byte);
			first_byte = 0;
		}
	}
	return starts;
}

static void look_at_image(reader_finder *reader_of, const struct image *image,
			  struct discovery *found)
{
	for (uint32_t id = 0; id < RUNTIME_COUNT && !found->status; id++) {
		const struct runtime_reader *reader = reader_of(id);

		if (reader && image_symbol(image, reader->telltale)) {
			found->status = reader->discover(image, found);
			found->for_bpf.runtime = id;
		}
	}
}

void discover_in_images(reader_finder *reader_of, const u64_vec *starts,
			struct target_memory *memory, struct discovery *found)
{
	struct image image;

	for (size_t i = 0; i < starts->len && !found->status; i++) {
		memory_begin(memory);
		if (image_open(&image, memory, starts->at[i]))
			look_at_image(reader_of, &image, found);
	}
}

static int look_at_images(reader_finder *reader_of, const u64_vec *starts, int file, int out)
{
	autofree struct target_memory *memory = must_calloc(1, sizeof(*memory));
	struct discovery found = {};

	memory->fetch = memory_fetch_from_file;
	memory->source = &file;
	discover_in_images(reader_of, starts, memory, &found);
	return write_all(out, &found, sizeof(found));
}

int discover_runtime(reader_finder *reader_of, uint32_t pid, int out)
{
	autofree char *path = must_asprintf("/proc/%u/mem", pid);
	autoclose int memory = open(path, O_RDONLY | O_CLOEXEC);

	if (memory < 0)
		return -errno;
	lseek(out, 0, SEEK_SET);

	autovec u64_vec starts = discover_images(pid);
	pid_t child = fork_child();

	if (!child) {
		alarm(DISCOVERY_SECONDS);
		exit_child(confine((int[]){ memory, out }, 2, DISCOVERY_SECONDS)
				   ?: look_at_images(reader_of, &starts, memory, out));
	}
	return wait_for_child(child) ?: take_fd(&memory);
}

bool discovery_read(int file, struct discovery *found)
{
	bool is_whole = read_at(file, found, sizeof(*found), 0) == sizeof(*found);

	found->version[sizeof(found->version) - 1] = '\0';
	found->lacking[sizeof(found->lacking) - 1] = '\0';
	return is_whole && found->status <= FOUND_READY && found->for_bpf.runtime < RUNTIME_COUNT;
}
