/* jit_memory SECONDS KIND: runs generated x86-64 code in one kind of memory, with a perf map. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <unistd.h>

#include "burn.h"

#define SIZE (2 << 20)
#define EVERYTHING (PROT_READ | PROT_WRITE | PROT_EXEC)

struct views {
	char *written, *run;
};

static struct views one_view(void *memory)
{
	return (struct views){ memory, memory };
}

/* No page is both writable and executable, as in .NET. */
static struct views two_views(int fd)
{
	if (ftruncate(fd, SIZE))
		return one_view(MAP_FAILED);
	return (struct views){ mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0),
			       mmap(NULL, SIZE, PROT_READ | PROT_EXEC, MAP_SHARED, fd, 0) };
}

static struct views system_v_segment(void)
{
	int id = shmget(IPC_PRIVATE, SIZE, 0700);
	void *memory = shmat(id, NULL, SHM_EXEC);

	shmctl(id, IPC_RMID, NULL);
	return one_view(memory);
}

static struct views allocate(const char *kind)
{
	if (!strcmp(kind, "memfd"))
		return two_views(memfd_create("code", 0));
	if (!strcmp(kind, "file"))
		return two_views(open("/tmp/code", O_RDWR | O_CREAT | O_EXCL, 0600));
	if (!strcmp(kind, "system-v"))
		return system_v_segment();
	if (!strcmp(kind, "dev-zero"))
		return one_view(
			mmap(NULL, SIZE, EVERYTHING, MAP_PRIVATE, open("/dev/zero", O_RDWR), 0));

	int sharing = strcmp(kind, "huge") ? MAP_SHARED : MAP_PRIVATE | MAP_HUGETLB;

	return one_view(mmap(NULL, SIZE, EVERYTHING, sharing | MAP_ANONYMOUS, -1, 0));
}

FRAME int main(int argc, char **argv)
{
	/* push rbp; mov rbp, rsp; 1: dec rdi; jnz 1b; pop rbp; ret */
	static const char code[] = "\x55\x48\x89\xe5\x48\xff\xcf\x75\xfb\x5d\xc3";
	struct views views = allocate(argv[2]);
	char map[64];

	if (views.written == MAP_FAILED || views.run == MAP_FAILED) {
		perror(argv[2]);
		return 1;
	}
	memcpy(views.written, code, sizeof(code));
	snprintf(map, sizeof(map), "/tmp/perf-%d.map", getpid());
	dprintf(creat(map, 0600), "%p %zx count_down\n", views.run, sizeof(code));
	FOR_CPU_TIME(strtod(argv[1], NULL))
		((void (*)(long))views.run)(1000000);
	return 0;
}
