/* stacks CASE SECONDS [NUMBER]: one of the things that programs do to their stacks. */
#include <alloca.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/times.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "burn.h"

#define SMALL_STACK (256 << 10)

static double seconds;
static long number;
static volatile sig_atomic_t handled;

static FRAME void inner(void)
{
	BURN(seconds)
}

static FRAME void handler(int signal)
{
	inner();
	handled = 1;
}

static FRAME void interrupted(void)
{
	setitimer(ITIMER_VIRTUAL, &(struct itimerval){ .it_value.tv_usec = 20000 }, NULL);
	while (!handled)
		;
}

static FRAME void in_signal(void)
{
	static char stack[SMALL_STACK];

	sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) }, NULL);
	sigaction(SIGVTALRM,
		  &(struct sigaction){ .sa_handler = handler, .sa_flags = number ? SA_ONSTACK : 0 },
		  NULL);
	interrupted();
}

static FRAME _Noreturn void never_returns(void)
{
	BURN(seconds)
	_exit(0);
}

static FRAME void ends_in_call(void)
{
	never_returns();
}

static FRAME void recurse(long depth)
{
	if (depth > 1)
		recurse(depth - 1);
	else
		inner();
}

static FRAME void recursion(void)
{
	recurse(number);
}

static FRAME void read_clock(void)
{
	FOR_CPU_TIME(seconds)
		for (int i = 0; i < 10000; i++)
			seconds_on(CLOCK_MONOTONIC);
}

/* Built with -fno-builtin, this spends much of its time in the stub. */
static FRAME void call_stub(void)
{
	FOR_CPU_TIME(seconds)
		for (long i = 0; i < 100000; i++)
			number += labs(i);
}

static FRAME void realigned(void)
{
	volatile char aligned[64] __attribute__((aligned(64)));
	volatile char *sized = alloca(number + 100000);

	aligned[0] = sized[0] = 1;
	inner();
	sized[0] = aligned[0];
}

static FRAME void large_frame(void)
{
	volatile char room[100000];

	room[0] = 1;
	inner();
	number = (unsigned char)room[0];
}

static FRAME void *thread_main(void *unused)
{
	inner();
	return NULL;
}

/* The process goes on without its first thread, and /proc/PID loses its mappings. */
static FRAME void outlive_leader(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, thread_main, NULL);
	pthread_exit(NULL);
}

static FRAME void coroutine(void)
{
	inner();
}

static FRAME void switch_stacks(void)
{
	static char stack[SMALL_STACK];
	ucontext_t here, there;

	getcontext(&there);
	there.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) };
	there.uc_link = &here;
	makecontext(&there, coroutine, 0);
	swapcontext(&here, &there);
}

static double cpu_seconds_with_children(void)
{
	struct tms used;

	times(&used);
	return seconds_on(CLOCK_THREAD_CPUTIME_ID) +
	       (double)(used.tms_cutime + used.tms_cstime) / (double)sysconf(_SC_CLK_TCK);
}

static FRAME void fork_children(void)
{
	while (cpu_seconds_with_children() < seconds) {
		if (!fork()) {
			SPIN(100000)
			_exit(0);
		}
		wait(NULL);
	}
}

static FRAME void *remap(void *unused)
{
	while (!handled)
		munmap(mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 4096);
	return NULL;
}

static FRAME void many_mappings(void)
{
	pthread_t thread;

	for (long i = 0; i < number; i++)
		if (mmap(NULL, 4096, i % 2 ? PROT_READ : PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
			 0) == MAP_FAILED)
			abort();
	pthread_create(&thread, NULL, remap, NULL);
	inner();
	handled = 1;
	pthread_join(thread, NULL);
}

#ifdef __x86_64__
/* Both hide a plausible frame pointer, and move the stack in a way that nothing describes. */
#define OPAQUE_LOOP "mov $16, %eax; sub %rax, %rsp; 1: dec %rdi; jnz 1b; add %rax, %rsp; ret\n"

void without_cfi(long rounds), with_unknown_cfi(long rounds);

__asm__(".text\n"
	".type without_cfi, @function\n"
	"without_cfi: " OPAQUE_LOOP ".size without_cfi, .-without_cfi\n"
	".type with_unknown_cfi, @function\n"
	"with_unknown_cfi: .cfi_startproc\n"
	".cfi_escape 0x3f\n" OPAQUE_LOOP ".cfi_endproc\n"
	".size with_unknown_cfi, .-with_unknown_cfi");

static FRAME void assembly(void)
{
	FOR_CPU_TIME(seconds)
		(number ? with_unknown_cfi : without_cfi)(1000000);
	inner();
}

static inline __attribute__((always_inline)) void run_generated(const char *code, size_t size)
{
	void (*page)(long) = mmap((void *)number, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
				  MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);

	memcpy(page, code, size);
	FOR_CPU_TIME(seconds)
		page(1000000);
}

/* Writes a function that keeps a frame pointer, as a JIT compiler would, and runs it. */
static FRAME void generated(void)
{
	/* push rbp; mov rbp, rsp; 1: dec rdi; jnz 1b; pop rbp; ret */
	static const char code[] = "\x55\x48\x89\xe5\x48\xff\xcf\x75\xfb\x5d\xc3";

	run_generated(code, sizeof(code));
}

/* The same, but the work is done in a stub that makes no frame, 11 bytes further on. */
static FRAME void generated_stub(void)
{
	/* push rbp; mov rbp, rsp; call 1f; pop rbp; ret; 1: dec rdi; jnz 1b; ret */
	static const char code[] = "\x55\x48\x89\xe5\xe8\x02\0\0\0\x5d\xc3\x48\xff\xcf\x75\xfb\xc3";

	run_generated(code, sizeof(code));
}
#endif

FRAME int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} cases[] = {
		{ "signal", in_signal },	{ "noreturn", ends_in_call },
		{ "recursion", recursion },	{ "vdso", read_clock },
		{ "plt", call_stub },		{ "realigned", realigned },
		{ "large-frame", large_frame }, { "leader-exits", outlive_leader },
		{ "coroutine", switch_stacks }, { "fork", fork_children },
		{ "mappings", many_mappings },
#ifdef __x86_64__
		{ "assembly", assembly },	{ "generated", generated },
		{ "stub", generated_stub },
#endif
	};

	seconds = strtod(argv[2], NULL);
	number = argc > 3 ? strtol(argv[3], NULL, 0) : 0;
	for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++)
		if (!strcmp(argv[1], cases[i].name))
			cases[i].run();
	return 0;
}
