/*
 * slowdown spin|switch RECORDER_PID TURNS: runs work on the first CPU, and turns the recorder's
 * timers off and on. For each turn with them, it prints the work's speed against the turns beside
 * it. Turns are short, since a virtual machine's own speed drifts by more than sampling costs.
 */
#include <linux/perf_event.h>
#include <sched.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include "base/clock.h"
#include "base/io.h"
#include "base/log.h"
#include "base/system/pidfd.h"
#include "base/text.h"

#define TURN_MICROSECONDS 40400 /* four samples */
#define TABLE_WORDS (1 << 15)

typedef VEC(int) descriptors;

static descriptors borrow_perf_events(pid_t recorder)
{
	CLEANUP(name_vec_free) name_vec names = {};
	autofree char *folder = must_asprintf("/proc/%d/fd", recorder);
	autoclose int process = pidfd_of(recorder);
	descriptors events = {};

	list_directory(AT_FDCWD, folder, &names);
	vec_each(name, &names) {
		int fd = (int)syscall(SYS_pidfd_getfd, process, strtol(*name, NULL, 10), 0);

		if (!ioctl(fd, PERF_EVENT_IOC_ID, &(uint64_t){ 0 }))
			vec_push(&events, fd);
		else
			close_at(&fd);
	}
	return events;
}

static void pin_to(long cpu)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	sched_setaffinity(0, sizeof(cpus), &cpus);
}

static bool fork_worker(void)
{
	if (fork())
		return false;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	pin_to(0);
	return true;
}

/* Its table fits the CPU's own caches, so what a sample pushes out of them counts too. */
static void spin(volatile uint64_t *done)
{
	static volatile uint64_t table[TABLE_WORDS];

	for (uint64_t state = 1;; ++*done)
		for (int i = 0; i < 1000; i++) {
			state = state * 6364136223846793005 + 1;
			table[(state >> 40) % TABLE_WORDS] += state;
		}
}

static void pass_byte(int from, int to, volatile uint64_t *done)
{
	for (char byte; read(from, &byte, 1) == 1 && write(to, &byte, 1) == 1;)
		++*done;
	_exit(1);
}

static double speed_in_turn(const descriptors *events, unsigned long request,
			    const volatile uint64_t *done)
{
	vec_each(event, events)
		ioctl(*event, request, 0);

	uint64_t before = *done;
	int64_t start = monotonic_now();

	usleep(TURN_MICROSECONDS);
	return (double)(*done - before) / (double)(monotonic_now() - start);
}

int main(int argc, char **argv)
{
	autovec descriptors events = borrow_perf_events((pid_t)strtol(argv[2], NULL, 10));
	uint64_t *done = mmap(NULL, sizeof(*done), PROT_READ | PROT_WRITE,
			      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	bool spins = streq(argv[1], "spin");
	int there[2], back[2];

	if (!events.len || pipe(there) || pipe(back) || write(there[1], "", 1) != 1)
		return -fail(1, "cannot take the recorder's timers: %m");
	if (spins && fork_worker())
		spin(done);
	if (!spins && fork_worker())
		pass_byte(there[0], back[1], done);
	if (!spins && fork_worker())
		pass_byte(back[0], there[1], done);
	pin_to(sysconf(_SC_NPROCESSORS_ONLN) - 1);

	double before = speed_in_turn(&events, PERF_EVENT_IOC_DISABLE, done);

	for (long turn = strtol(argv[3], NULL, 10); turn; turn--) {
		double sampled = speed_in_turn(&events, PERF_EVENT_IOC_ENABLE, done);
		double after = speed_in_turn(&events, PERF_EVENT_IOC_DISABLE, done);

		printf("%f\n", 2 * sampled / (before + after));
		before = after;
	}
}
