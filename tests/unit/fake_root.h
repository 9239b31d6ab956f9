/* A folder that stands for /, in which a test lays out the kernel's or a node's files. */
#pragma once

#include <ftw.h>
#include <libgen.h>

#include "base/io.h"
#include "unit.h"

#define ROOT_TEMPLATE "/tmp/flamelog-root-XXXXXX"
#define IN_FAKE_ROOT(name) cmocka_unit_test_setup_teardown(name, make_root, remove_root)

static char root[sizeof(ROOT_TEMPLATE)];

static inline int make_root(void **state)
{
	memcpy(root, ROOT_TEMPLATE, sizeof(root));
	return mkdtemp(root) ? 0 : -1;
}

static inline int remove_entry(const char *path, const struct stat *status, int type,
			       struct FTW *place)
{
	return remove(path);
}

static inline int remove_root(void **state)
{
	return nftw(root, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

static inline void put(const char *path, const char *text)
{
	autofree char *rooted = must_asprintf("%s%s", root, path);
	autofree char *folder = must_strdup(rooted);

	assert_int_equal(make_directories(dirname(folder), 0755), 0);

	FILE *file = fopen(rooted, "w");

	assert_non_null(file);
	fputs(text, file);
	assert_int_equal(fclose(file), 0);
}
