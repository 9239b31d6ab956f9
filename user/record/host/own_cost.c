#include "record/host/own_cost.h"

#include <link.h>
#include <malloc.h>
#include <sys/mman.h>

#include "base/clock.h"
#include "base/io.h"

/* The place of cutime in /proc/PID/stat, where the field after the process's name is 0. */
#define CHILDREN_USER_FIELD 13

static uint64_t field_of(const char *text, int number)
{
	for (; text && number; number--)
		text = strchr(text + 1, ' ');
	return text ? strtoull(text, NULL, 10) : 0;
}

static uint64_t cpu_time_with_jobs(pid_t helper)
{
	autofree char *status = read_text("/proc/%d/stat", helper);
	const char *fields = status ? strrchr(status, ')') : NULL;
	uint64_t ticks = field_of(fields, 1 + CHILDREN_USER_FIELD) +
			 field_of(fields, 2 + CHILDREN_USER_FIELD);
	clockid_t clock;

	return ticks * (SECOND / sysconf(_SC_CLK_TCK)) +
	       (clock_getcpuclockid(helper, &clock) ? 0 : clock_read(clock));
}

struct cpu_cost own_cpu_time(pid_t helper)
{
	return (struct cpu_cost){ clock_read(CLOCK_PROCESS_CPUTIME_ID),
				  helper ? cpu_time_with_jobs(helper) : 0, helper };
}

uint64_t own_resident_bytes(void)
{
	autofree char *pages = read_text("/proc/self/statm");

	return field_of(pages, 1) * getpagesize();
}

uint64_t own_bpf_bytes(void)
{
	static const char label[] = "\nmemlock:";
	CLEANUP(name_vec_free) name_vec fds = {};
	uint64_t bytes = 0;

	list_directory(AT_FDCWD, "/proc/self/fdinfo", &fds);
	vec_each(fd, &fds) {
		autofree char *info = read_text("/proc/self/fdinfo/%s", *fd);
		const char *line = info ? strstr(info, label) : NULL;

		bytes += line ? strtoull(line + strlen(label), NULL, 10) : 0;
	}
	return bytes;
}

static int release_constant_pages(struct dl_phdr_info *object, size_t size, void *context)
{
	uintptr_t page = getpagesize();

	for (int i = 0; i < object->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
		uintptr_t start = object->dlpi_addr + segment->p_vaddr;
		/* A page at either end may be shared with a segment that is written to. */
		uintptr_t first = (start + page - 1) / page * page,
			  end = (start + segment->p_filesz) / page * page;

		if (segment->p_type == PT_LOAD && !(segment->p_flags & PF_W) && first < end)
			madvise((void *)first, end - first, MADV_DONTNEED);
	}
	return 0;
}

void own_release_start_memory(void)
{
	malloc_trim(0);
	dl_iterate_phdr(release_constant_pages, NULL);
}
