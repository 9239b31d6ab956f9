/*
 * incidents CASE SECONDS [THREADS [CGROUP.PROCS]]: one kind of trouble, from some threads at once.
 * Prints when it began and ended, and how many rounds the threads made.
 */
#include <err.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "burn.h"

#define PAGE 4096UL
#define HUGE_PAGE (2UL << 20)
#define MAX_THREADS 64
#define OTHERS 128

static volatile sig_atomic_t is_over;
static int shared_file, futex_word;
static pthread_spinlock_t spinlock;
static pthread_barrier_t prepared;

/* The time starts when every thread has prepared. */
#define UNTIL_OVER(rounds) for (pthread_barrier_wait(&prepared); !is_over; (rounds)++)

/* On a busy machine the threads could share one CPU, and never meet at a lock. */
static void take_next_cpu(void)
{
	static _Atomic long threads;
	unsigned long cpus = 1UL << (threads++ % MIN(sysconf(_SC_NPROCESSORS_ONLN), MAX_THREADS));

	syscall(SYS_sched_setaffinity, 0, sizeof(cpus), &cpus);
}

static int reopen_shared_file(void)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", shared_file);
	return open(path, O_RDONLY);
}

/* Each call walks the file's other holders under its spinlock. */
static FRAME void lock_file(long *rounds)
{
	int file = reopen_shared_file();

	for (int i = 0; i < OTHERS; i++)
		flock(reopen_shared_file(), LOCK_SH);
	UNTIL_OVER(*rounds) {
		flock(file, LOCK_SH);
		flock(file, LOCK_UN);
	}
}

static void *sleep_on_futex(void *word)
{
	syscall(SYS_futex, word, FUTEX_WAIT_BITSET_PRIVATE, 0, NULL, NULL, 1);
	return NULL;
}

/* Each call walks the sleepers under their bucket's lock, and wakes none. */
static FRAME void wake_futex(long *rounds)
{
	pthread_t sleeper;

	for (int i = 0; i < OTHERS; i++)
		pthread_create(&sleeper, NULL, sleep_on_futex, &futex_word);
	UNTIL_OVER(*rounds)
		syscall(SYS_futex, &futex_word, FUTEX_WAKE_BITSET_PRIVATE, 1, NULL, NULL, 2);
}

static inline __attribute__((always_inline)) void touch_new_memory(size_t size, size_t step,
								   int advice)
{
	char *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	madvise(pages, size, advice);
	for (size_t at = 0; at < size && !is_over; at += step)
		pages[at] = 1;
	munmap(pages, size);
}

static FRAME void map_and_touch(long *rounds)
{
	take_next_cpu();
	UNTIL_OVER(*rounds)
		touch_new_memory(64 * PAGE, PAGE, MADV_NOHUGEPAGE);
}

static FRAME void touch_huge_pages(long *rounds)
{
	UNTIL_OVER(*rounds)
		touch_new_memory(128 * HUGE_PAGE, HUGE_PAGE, MADV_HUGEPAGE);
}

static FRAME void fork_children(long *rounds)
{
	UNTIL_OVER(*rounds) {
		pid_t child = fork();

		if (!child)
			_exit(0);
		waitpid(child, NULL, 0);
	}
}

static FRAME void take_spinlock(long *rounds)
{
	UNTIL_OVER(*rounds) {
		pthread_spin_lock(&spinlock);
		SPIN(5000)
		pthread_spin_unlock(&spinlock);
	}
}

static FRAME void compute(long *rounds)
{
	UNTIL_OVER(*rounds)
		SPIN(100000)
}

static FRAME void read_zeroes(long *rounds)
{
	int zeroes = open("/dev/zero", O_RDONLY);
	char block[PAGE];

	UNTIL_OVER(*rounds)
		if (read(zeroes, block, sizeof(block)) < 0)
			err(1, "read");
}

/* Both ends of a pipe take its mutex. */
static FRAME void share_pipe(long *rounds)
{
	static int ends[2];
	static char block[PAGE];

	take_next_cpu();
	pthread_spin_lock(&spinlock);
	if (!ends[0] && pipe(ends))
		err(1, "pipe");
	pthread_spin_unlock(&spinlock);
	UNTIL_OVER(*rounds)
		if (write(ends[1], block, PAGE) < 0 || read(ends[0], block, PAGE) < 0)
			err(1, "pipe");
}

static const struct {
	const char *name;
	void (*run)(long *rounds);
} cases[] = {
	{ "flock", lock_file },	      { "futex", wake_futex },	 { "mmap", map_and_touch },
	{ "huge", touch_huge_pages }, { "fork", fork_children }, { "spin", take_spinlock },
	{ "hot", compute },	      { "read", read_zeroes },	 { "pipe", share_pipe },
};

static size_t chosen;

static void *work(void *result)
{
	long rounds = 0;

	cases[chosen].run(&rounds);
	*(long *)result = rounds;
	return NULL;
}

/* Takes nearly all memory, and gives back a quarter in small pieces. Then it sleeps. */
static void fragment_memory(size_t mebibytes_spared)
{
	size_t size = (size_t)sysconf(_SC_AVPHYS_PAGES) * PAGE - (mebibytes_spared << 20);
	char *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (pages == MAP_FAILED || madvise(pages, size, MADV_NOHUGEPAGE))
		err(1, "mmap");
	for (size_t at = 0; at < size; at += PAGE)
		pages[at] = 1;
	for (size_t at = 0; at + 16 * PAGE < size; at += 64 * PAGE)
		madvise(pages + at, 16 * PAGE, MADV_DONTNEED);
	puts("fragmented");
	fflush(stdout);
	pause();
}

int main(int argc, char **argv)
{
	if (argc < 3)
		errx(2, "usage: incidents CASE SECONDS [THREADS]");
	if (!strcmp(argv[1], "fragment"))
		fragment_memory(strtoul(argv[2], NULL, 10));
	while (strcmp(cases[chosen].name, argv[1]) != 0)
		if (++chosen == sizeof(cases) / sizeof(*cases))
			errx(2, "no case %s", argv[1]);

	size_t count = argc > 3 ? strtoul(argv[3], NULL, 10) % (MAX_THREADS + 1) : 2;
	pthread_t threads[MAX_THREADS];
	long rounds[MAX_THREADS], total = 0;

	shared_file = fileno(tmpfile());
	pthread_spin_init(&spinlock, PTHREAD_PROCESS_PRIVATE);
	pthread_barrier_init(&prepared, NULL, count + 1);
	for (size_t i = 0; i < count; i++)
		pthread_create(&threads[i], NULL, work, &rounds[i]);
	pthread_barrier_wait(&prepared);
	if (argc > 4 && write(open(argv[4], O_WRONLY), "0", 1) != 1)
		err(1, "%s", argv[4]);

	double start = seconds_on(CLOCK_REALTIME);

	usleep((useconds_t)(1e6 * strtod(argv[2], NULL)));
	is_over = 1;
	for (size_t i = 0; i < count; i++) {
		pthread_join(threads[i], NULL);
		total += rounds[i];
	}
	printf("%.3f %.3f %ld\n", start, seconds_on(CLOCK_REALTIME), total);
	return 0;
}
