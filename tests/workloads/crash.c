/*
 * Preloaded into a recorder, this sends it SIGKILL at its CRASH_CALL-th change to the disk, or
 * CRASH_MS after sampling starts. Its clock stands at CRASH_CLOCK_MS until then. Each segment is
 * copied to the file `journal` just before it is appended.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#define REAL(name) ((typeof(name) *)dlsym(RTLD_NEXT, #name))
#define BILLION 1000000000L

static bool is_child;
static long calls_left, started_at;

static long setting(const char *name)
{
	return strtol(getenv(name) ?: "0", NULL, 10);
}

static void become_child(void)
{
	is_child = true;
}

__attribute__((constructor)) static void start(void)
{
	calls_left = setting("CRASH_CALL");
	pthread_atfork(NULL, NULL, become_child);
}

static long monotonic_ns(void)
{
	struct timespec now;

	REAL(clock_gettime)(CLOCK_MONOTONIC, &now);
	return now.tv_sec * BILLION + now.tv_nsec;
}

static long wall_ns(void)
{
	return setting("CRASH_CLOCK_MS") * 1000000 + (started_at ? monotonic_ns() - started_at : 0);
}

static void crash(const char *call, const char *name)
{
	dprintf(STDOUT_FILENO, "%ld %s %s\n", wall_ns(), call, name);
	kill(getpid(), SIGKILL);
}

static bool is_due(void)
{
	return !is_child && !__atomic_sub_fetch(&calls_left, 1, __ATOMIC_RELAXED);
}

static void *crash_later(void *unused)
{
	usleep(1000 * setting("CRASH_MS"));
	crash("timer", "-");
	return NULL;
}

/* The recorder tells a service manager when sampling starts, if it believes that there is one. */
__attribute__((constructor)) static void pose_as_service_manager(void)
{
	setenv("NOTIFY_SOCKET", "/dev/null", true);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved */
ssize_t sendto(int fd, const void *bytes, size_t size, int flags, __CONST_SOCKADDR_ARG address,
	       socklen_t address_size)
{
	pthread_t timer;

	if (size == strlen("READY=1") && !memcmp(bytes, "READY=1", size)) {
		started_at = monotonic_ns();
		pthread_create(&timer, NULL, crash_later, NULL);
	}
	return REAL(sendto)(fd, bytes, size, flags, address, address_size);
}

int clock_gettime(clockid_t clock, struct timespec *time)
{
	if (clock != CLOCK_REALTIME || is_child)
		return REAL(clock_gettime)(clock, time);

	long now = wall_ns();

	*time = (struct timespec){ now / BILLION, now % BILLION };
	return 0;
}

ssize_t write(int fd, const void *bytes, size_t size)
{
	char link[64], path[PATH_MAX] = "";

	snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
	if (is_child || readlink(link, path, sizeof(path) - 1) < 0 || !strstr(path, "/archive/"))
		return REAL(write)(fd, bytes, size);
	if (strstr(path, ".open")) {
		int journal = open("journal", O_WRONLY | O_CREAT | O_APPEND, 0600);

		REAL(write)(journal, bytes, size);
		close(journal);
	}
	if (is_due()) {
		REAL(write)(fd, bytes, size / 2);
		crash("write", basename(path));
	}
	return REAL(write)(fd, bytes, size);
}

int fsync(int fd)
{
	if (is_due())
		crash("fsync", "-");
	return REAL(fsync)(fd);
}

int renameat2(int from_folder, const char *from, int to_folder, const char *to, unsigned flags)
{
	if (is_due())
		crash("rename", from);
	return REAL(renameat2)(from_folder, from, to_folder, to, flags);
}

int unlinkat(int folder, const char *name, int flags)
{
	if (is_due())
		crash("unlink", name);
	return REAL(unlinkat)(folder, name, flags);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
