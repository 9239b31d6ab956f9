/* Preloaded, this makes hardware events open and never count, as under some hypervisors. */
#include <dlfcn.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <sys/syscall.h>
#include <unistd.h>

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
long syscall(long number, ...)
{
	long (*real)(long, ...) = dlsym(RTLD_NEXT, "syscall");
	struct perf_event_attr silent;
	va_list list;
	void *first;
	long rest[5];

	va_start(list, number);
	first = va_arg(list, void *);
	for (int i = 0; i < 5; i++)
		rest[i] = va_arg(list, long);
	va_end(list);
	if (number == SYS_perf_event_open) {
		silent = *(struct perf_event_attr *)first;
		if (silent.type == PERF_TYPE_HARDWARE || silent.type == PERF_TYPE_HW_CACHE) {
			silent.type = PERF_TYPE_SOFTWARE;
			silent.config = PERF_COUNT_SW_DUMMY;
			first = &silent;
		}
	}
	return real(number, first, rest[0], rest[1], rest[2], rest[3], rest[4]);
}
