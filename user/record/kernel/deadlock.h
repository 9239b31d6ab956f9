/*
 * Tells whether reading user memory from BPF can deadlock this host. This is the only place that
 * compares kernel versions, because trying the bug out would hang the host.
 */
#pragma once

#include "base/mem.h"

/* What a kernel shows of itself. */
struct kernel_evidence {
	const char *release;   /* `uname -r` */
	const char *version;   /* `uname -v` */
	const char *signature; /* the text of Ubuntu's /proc/version_signature, or NULL */
	const char *symbols;   /* the path of its kallsyms, which is read only if it is needed */
	const char *btf_path;  /* for reading the running kernel's code, or NULL not to */
};

/* Whether that kernel can deadlock. When the evidence leaves doubt, the answer is yes. */
bool kernel_can_deadlock(const struct kernel_evidence *kernel);

/* The same for the running kernel. */
bool host_can_deadlock(const char *btf_path);
