/*
 * With CONFIG_HARDENED_USERCOPY, __check_object_size() checks the kernel's side of each copy from
 * user memory. Three commits matter:
 *
 * - 0aef499f3172, "mm/usercopy: Detect vmalloc overruns" (5.19), made that check take
 *   vmap_area_lock. A sample that interrupts the lock's holder then spins for ever. Up to 5.18 the
 *   check takes no lock.
 * - 993d0b287e2e, "usercopy: Handle vm_map_ram() areas" (5.19), repaired the first commit, which
 *   crashed XFS, so no kernel ships without it. It made find_vmap_area() a global function.
 * - d319f344561d, "mm: Fix copy_from_user_nofault()" (6.4 and 6.1.36), skips the lock when page
 *   faults are off, as they are in BPF. It adds no symbol and no type.
 *
 * Vendors backport all three, so a kernel that calls itself 5.14 may have the bug, and may have the
 * fix. Its symbols show the bug. Its machine code shows the fix, since only the fixed check reads
 * the task's pagefault_disabled.
 */
#include "record/kernel/deadlock.h"

#include <sys/utsname.h>

#include "base/io.h"
#include "base/text.h"
#include "record/kernel/inspect.h"

/* A kernel release as one number, so that later releases compare as greater. */
#define RELEASE(major, minor, patch) ((major) << 24 | (minor) << 16 | (patch))

static uint32_t parse_numbers(const char *text)
{
	uint32_t release = 0;
	char *end;

	for (int shift = 24; shift >= 0; shift -= shift == 24 ? 8 : 16) {
		release |= strtoul(text, &end, 10) << shift;
		if (*end != '.')
			break;
		text = end + 1;
	}
	return release;
}

/* Debian and Ubuntu keep the patch level at 0 in `uname -r`, and give the real one elsewhere. */
static uint32_t upstream_release(const struct kernel_evidence *kernel)
{
	const char *debian = strstr(kernel->version, "Debian "),
		   *ubuntu = kernel->signature ? strrchr(kernel->signature, ' ') : NULL;
	uint32_t stated = parse_numbers(kernel->release);
	uint32_t real = debian	 ? parse_numbers(debian + strlen("Debian "))
			: ubuntu ? parse_numbers(ubuntu + 1)
				 : 0;

	return real >> 16 == stated >> 16 ? real : stated;
}

/* For these the release is enough. Others, such as the last ones of 6.3, must show the fix. */
static bool is_known_to_have_fix(uint32_t release)
{
	return release >= RELEASE(6, 4, 0) ||
	       (release >= RELEASE(6, 1, 36) && release < RELEASE(6, 2, 0));
}

struct code_range {
	uint64_t start, end;
};

struct telling_symbols {
	bool are_listed;	/* the file could be read, and is a kernel's */
	bool has_vmalloc_check; /* find_vmap_area() is global */
	/* The parts into which the compiler cut the check. Without hardening there are none. */
	VEC(struct code_range) check;
};

/* Each line is "ADDRESS TYPE NAME", in order of address. kptr_restrict makes the addresses 0. */
static struct telling_symbols read_symbols(const char *path)
{
	autofclose FILE *file = fopen(path, "re");
	struct telling_symbols found = {};
	char line[1024], *symbol;

	while (file && fgets(line, sizeof(line), file)) {
		uint64_t address = strtoull(line, &symbol, 16);

		if (found.check.len && !vec_last(&found.check).end)
			vec_last(&found.check).end = address;
		found.are_listed |= streq(symbol, " T copy_from_user_nofault\n");
		found.has_vmalloc_check |= streq(symbol, " T find_vmap_area\n");
		if (strstr(symbol, " __check_object_size") || strstr(symbol, " check_heap_object"))
			vec_push(&found.check, (struct code_range){ address });
	}
	found.are_listed = found.are_listed && !ferror(file);
	return found;
}

static bool code_shows_fix(const struct telling_symbols *symbols, const char *btf_path)
{
	vec_each(part, &symbols->check)
		if (part->start && part->end > part->start &&
		    inspect_code_reads_pagefault_flag(btf_path, part->start,
						      part->end - part->start))
			return true;
	return false;
}

bool kernel_can_deadlock(const struct kernel_evidence *kernel)
{
	uint32_t release = upstream_release(kernel);

	if (is_known_to_have_fix(release))
		return false;

	struct telling_symbols symbols = read_symbols(kernel->symbols);
	bool takes_lock =
		symbols.check.len && (symbols.has_vmalloc_check || release >= RELEASE(5, 19, 0));
	bool can_deadlock =
		!symbols.are_listed || (takes_lock && !code_shows_fix(&symbols, kernel->btf_path));

	vec_free(&symbols.check);
	return can_deadlock;
}

bool host_can_deadlock(const char *btf_path)
{
	/* Reading the symbols takes the kernel tens of milliseconds, so the answer is kept. */
	static bool is_known, can_deadlock;
	struct utsname names;

	if (is_known)
		return can_deadlock;

	autofree char *signature = read_text("/proc/version_signature");

	uname(&names);
	can_deadlock = kernel_can_deadlock(&(struct kernel_evidence){
		names.release, names.version, signature, "/proc/kallsyms", btf_path });
	is_known = true;
	return can_deadlock;
}
