/* What this host allows, and how to fix what it doesn't. `doctor` and `record` share these. */
#pragma once

#include "base/vec.h"

enum check_status {
	CHECK_OK,
	CHECK_NOTE,    /* something optional is not there */
	CHECK_WARNING, /* recording goes on with less */
	CHECK_FAILED,  /* recording cannot start */
};

struct check {
	const char *name;
	enum check_status status;
	char finding[256];
	char fix[512]; /* empty if nothing needs doing */
};

typedef VEC(struct check) check_vec;

/*
 * Appends the quick checks, which `record` makes before it starts sampling at that frequency. `btf`
 * is the file of --btf, or NULL.
 */
void checks_add_host(check_vec *checks, unsigned frequency, const char *btf);

/*
 * Appends the slower checks, which only `doctor` makes. They look at the PMU, cgroups and runtimes.
 * Unless an earlier check has failed, they also probe the kernel's optional features, and load the
 * BPF programs without attaching them.
 */
void checks_add_thorough(check_vec *checks, const char *btf);

/* Whether any check has the status CHECK_FAILED. */
bool checks_have_failure(const check_vec *checks);
