/* timing CASE NUMBER: workloads whose CPU time, or its place in time, is known. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "burn.h"

static FRAME void three_parts(double seconds)
{
	BURN(seconds)
}

static FRAME void one_part(double seconds)
{
	BURN(seconds)
}

/* The rounds have random lengths, so that they cannot fall in step with the timer. */
static FRAME void split(double seconds)
{
	FOR_CPU_TIME(seconds) {
		double part = 0.02 + 0.02 * drand48();

		three_parts(3 * part);
		one_part(part);
	}
}

static FRAME void steady(double until)
{
	WHILE_BEFORE(CLOCK_REALTIME, until)
		SPIN(100000)
}

static FRAME void spike(double until)
{
	WHILE_BEFORE(CLOCK_REALTIME, until)
		SPIN(100000)
}

/* Prints the second at which the two-second spike starts. */
static FRAME void burst(double seconds)
{
	double now = seconds_on(CLOCK_REALTIME), start = (double)(long)(now + seconds / 2);

	printf("%.0f\n", start);
	steady(start);
	spike(start + 2);
	steady(now + seconds);
}

static FRAME void doze(double until)
{
	WHILE_BEFORE(CLOCK_REALTIME, until) {
		steady(seconds_on(CLOCK_REALTIME) + 0.005);
		usleep(45000);
	}
}

/* As burst(), but the spike is also ten times the CPU time around it. */
static FRAME void surge(double seconds)
{
	double now = seconds_on(CLOCK_REALTIME), start = (double)(long)(now + seconds / 2);

	printf("%.0f\n", start);
	doze(start);
	spike(start + 2);
	doze(now + seconds);
}

static FRAME void touch_pages(double seconds)
{
	const size_t size = 1 << 20;

	FOR_CPU_TIME(seconds) {
		char *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
				   -1, 0);

		for (size_t at = 0; at < size; at += 4096)
			pages[at] = 1;
		munmap(pages, size);
	}
}

static FRAME void hold_memory(double mebibytes)
{
	size_t size = (size_t)mebibytes << 20;
	void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);

	while (pages != MAP_FAILED)
		SPIN(1000000)
}

/* Takes one of 2^depth paths, so that nearly every sample has a new stack. */
static FRAME void wander(int depth, long path);

static FRAME void turn(int depth, long path)
{
	wander(depth, path);
}

static FRAME void wander(int depth, long path)
{
	if (depth)
		(path & 1 ? turn : wander)(depth - 1, path >> 1);
	else
		SPIN(20000)
}

static FRAME void many_stacks(double seconds)
{
	FOR_CPU_TIME(seconds)
		wander(30, lrand48());
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(double seconds);
	} cases[] = { { "split", split },      { "burst", burst },
		      { "surge", surge },      { "faults", touch_pages },
		      { "hold", hold_memory }, { "many-stacks", many_stacks } };
	struct rusage usage;

	if (argc > 3)
		prctl(PR_SET_NAME, argv[3]);
	for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++)
		if (!strcmp(argv[1], cases[i].name))
			cases[i].run(strtod(argv[2], NULL));
	getrusage(RUSAGE_SELF, &usage);
	printf("%f %ld\n",
	       (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
		       (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6,
	       usage.ru_minflt);
	return 0;
}
