/* reasons: has one thread in each kind of wait, named for it. It prints "ready", and then pauses.
 */
#include <arpa/inet.h>
#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../burn.h"

#define HUGE_PAGE (2L << 20)
#define OWN_STACK (1L << 20)

static pthread_mutex_t held = PTHREAD_MUTEX_INITIALIZER;
static char bytes[1 << 20], *missing_page;
static int client, accepted, shared_file;

static void must(int has_succeeded)
{
	if (!has_succeeded) {
		perror("reasons");
		exit(1);
	}
}

static FRAME void timer(void)
{
	sleep(1000);
}

static FRAME void lock(void)
{
	pthread_mutex_lock(&held);
}

static FRAME void futex(void)
{
	static pthread_mutex_t own = PTHREAD_MUTEX_INITIALIZER;
	static pthread_cond_t never = PTHREAD_COND_INITIALIZER;

	pthread_mutex_lock(&own);
	pthread_cond_wait(&never, &own);
}

static FRAME void other_thread(void)
{
	static pthread_barrier_t barrier;

	pthread_barrier_init(&barrier, NULL, 2);
	pthread_barrier_wait(&barrier);
}

static FRAME void empty_pipe(void)
{
	int ends[2];

	must(!pipe(ends) && read(ends[0], bytes, 1));
}

static FRAME void full_pipe(void)
{
	int ends[2];

	must(!pipe(ends) && write(ends[1], bytes, sizeof(bytes)));
}

static FRAME void full_socket(void)
{
	int ends[2];

	must(!socketpair(AF_UNIX, SOCK_STREAM, 0, ends) && write(ends[1], bytes, sizeof(bytes)));
}

static FRAME void reply(void)
{
	must(read(client, bytes, 1) > 0);
}

static FRAME void polled_reply(void)
{
	poll(&(struct pollfd){ client, POLLIN }, 1, -1);
}

static FRAME void request(void)
{
	must(read(accepted, bytes, 1) > 0);
}

static FRAME void event_loop(void)
{
	poll((struct pollfd[]){ { client, POLLIN }, { accepted, POLLIN } }, 2, -1);
}

static FRAME void file_lock(void)
{
	flock(open("locked", O_RDWR | O_CREAT, 0600), LOCK_EX);
	flock(open("locked", O_RDWR), LOCK_EX);
}

static FRAME void child(void)
{
	if (!fork()) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		prctl(PR_SET_NAME, "stopped");
		raise(SIGSTOP);
	}
	wait(NULL);
}

/* Nobody serves the fault, so this holds the file's lock for ever. */
static FRAME void page_fault(void)
{
	must(pwrite(shared_file, missing_page, 1, 0) > 0);
}

static FRAME void kernel_lock(void)
{
	usleep(100000);
	must(!ftruncate(shared_file, 1));
}

static const struct wait {
	const char *name;
	void (*run)(void);
} waits[] = {
	{ "huge_stack", timer },
	{ "withheld_stack", timer },
	{ "absent_stack", timer },
	{ "timer", timer },
	{ "lock", lock },
	{ "futex", futex },
	{ "other_thread", other_thread },
	{ "empty_pipe", empty_pipe },
	{ "full_pipe", full_pipe },
	{ "full_socket", full_socket },
	{ "reply", reply },
	{ "request", request },
	{ "polled_reply", polled_reply },
	{ "event_loop", event_loop },
	{ "child", child },
	{ "file_lock", file_lock },
	{ "page_fault", page_fault },
	{ "kernel_lock", kernel_lock },
};

static FRAME void *begin(void *context)
{
	const struct wait *wait = context;

	prctl(PR_SET_NAME, wait->name);
	wait->run();
	return NULL;
}

static void connect_to_self(void)
{
	struct sockaddr_in address = { AF_INET, 0, { htonl(INADDR_LOOPBACK) } };
	socklen_t size = sizeof(address);
	int listener = socket(AF_INET, SOCK_STREAM, 0);

	client = socket(AF_INET, SOCK_STREAM, 0);
	must(!bind(listener, (void *)&address, size) && !listen(listener, 8) &&
	     !getsockname(listener, (void *)&address, &size) &&
	     !connect(client, (void *)&address, size));
	accepted = accept(listener, NULL, NULL);
}

static char *map(long size)
{
	return mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static void make_missing_page(void)
{
	int faults = (int)syscall(SYS_userfaultfd, 0);

	missing_page = map(getpagesize());
	must(!ioctl(faults, UFFDIO_API, &(struct uffdio_api){ UFFD_API }) &&
	     !ioctl(faults, UFFDIO_REGISTER,
		    &(struct uffdio_register){ { (unsigned long)missing_page, getpagesize() },
					       UFFDIO_REGISTER_MODE_MISSING }));
}

int main(void)
{
	char *room = map(3 * HUGE_PAGE);
	char *stacks[] = { room + HUGE_PAGE - (unsigned long)room % HUGE_PAGE, map(OWN_STACK),
			   map(OWN_STACK) };
	unsigned char is_present[OWN_STACK / 4096] = {};
	sigset_t ending;
	int present = 0;

	sigemptyset(&ending);
	sigaddset(&ending, SIGTERM);
	sigprocmask(SIG_BLOCK, &ending, NULL);
	madvise(stacks[0], HUGE_PAGE, MADV_HUGEPAGE);
	pthread_mutex_lock(&held);
	shared_file = (int)syscall(SYS_memfd_create, "shared", 0);
	connect_to_self();
	make_missing_page();
	for (size_t i = 0; i < sizeof(waits) / sizeof(*waits); i++) {
		pthread_attr_t attributes;
		pthread_t thread;

		pthread_attr_init(&attributes);
		if (i < 3)
			pthread_attr_setstack(&attributes, stacks[i], OWN_STACK);
		pthread_create(&thread, &attributes, begin, (void *)&waits[i]);
	}
	sleep(1);
	/* NUMA balancing does the first to a thread that sleeps, and swapping the second. */
	mprotect(stacks[1], OWN_STACK, PROT_NONE);
	madvise(stacks[2], OWN_STACK, MADV_DONTNEED);
	puts("ready");
	fflush(stdout);
	sigwaitinfo(&ending, NULL);

	mincore(stacks[2], OWN_STACK, is_present);
	for (size_t i = 0; i < sizeof(is_present); i++)
		present += is_present[i] & 1;
	printf("%d pages were brought in\n", present);
	fflush(stdout);
	_exit(0);
}
