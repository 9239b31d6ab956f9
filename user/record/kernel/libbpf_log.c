#include "record/kernel/libbpf_log.h"

#include <bpf/libbpf.h>
#include <stdlib.h>

static int print_libbpf(enum libbpf_print_level level, const char *format, va_list args)
{
	return level != LIBBPF_DEBUG && getenv("FLAMELOG_DEBUG") ? vfprintf(stderr, format, args)
								 : 0;
}

void quieten_libbpf(void)
{
	libbpf_set_print(print_libbpf);
}
