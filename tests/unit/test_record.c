#include "unit.h"

#include <sys/mman.h>

#include "base/clock.h"
#include "base/io.h"
#include "record/kernel/deadlock.h"
#include "record/objects/core/registry.h"

#define PLAIN_SYMBOLS "0000000000000000 T copy_from_user_nofault\n"
#define HARDENED_SYMBOLS PLAIN_SYMBOLS "0000000000000000 T __check_object_size\n"
#define OLD_SYMBOLS HARDENED_SYMBOLS "0000000000000000 t find_vmap_area\n"
#define NEW_SYMBOLS HARDENED_SYMBOLS "0000000000000000 T find_vmap_area\n"

TEST(kernels_that_can_deadlock_are_told_from_those_that_cannot)
{
	static const struct {
		bool can_deadlock;
		const char *symbols, *release, *version, *signature;
	} cases[] = {
		{ false, OLD_SYMBOLS, "5.10.0-32-amd64", "#1 SMP Debian 5.10.223-1 (2024-08-10)" },
		{ false, HARDENED_SYMBOLS, "5.15.0-91-generic" },
		{ false, OLD_SYMBOLS, "5.14.0-70.13.1.el9_0.x86_64" },
		{ true, NEW_SYMBOLS, "5.14.0-362.8.1.el9_3.x86_64" },
		{ true, "", "5.10.223" },
		{ true, HARDENED_SYMBOLS, "5.19.0" },
		{ false, PLAIN_SYMBOLS "0000000000000000 T find_vmap_area\n", "5.19.0" },
		{ true, NEW_SYMBOLS, "6.1.0-9-amd64", "#1 SMP Debian 6.1.27-1 (2023-05-08)" },
		{ false, NEW_SYMBOLS, "6.1.0-10-amd64", "#1 SMP Debian 6.1.37-1 (2023-07-03)" },
		{ true, NEW_SYMBOLS, "6.1.35" },
		{ false, NEW_SYMBOLS, "6.1.36-custom" },
		{ false, NEW_SYMBOLS, "6.1.300" },
		{ false, NEW_SYMBOLS, "6.1.0-1036-oem", NULL, "Ubuntu 6.1.0-1036.36-oem 6.1.79" },
		{ true, NEW_SYMBOLS, "6.2.0-39-generic", NULL,
		  "Ubuntu 6.2.0-39.40-generic 6.2.16" },
		{ true, NEW_SYMBOLS, "6.3.5-200.fc38.x86_64" },
		{ false, NEW_SYMBOLS, "6.4-rc7" },
		{ false, "", "6.12.48+deb13-amd64", "#1 SMP Debian 6.12.48-1" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		autoclose int symbols = memfd_create("kallsyms", 0);
		autofree char *path = must_asprintf("/proc/self/fd/%d", symbols);
		struct kernel_evidence kernel = { cases[i].release, cases[i].version ?: "#1 SMP",
						  cases[i].signature, path };

		dprintf(symbols, "%s", cases[i].symbols);
		if (kernel_can_deadlock(&kernel) != cases[i].can_deadlock)
			fail_msg("wrong for case %zu, %s", i, cases[i].release);
	}
}

static void remove_nothing(void *marks, uint64_t key)
{
}

static const struct entry_type plain = { .idle_limit_ns = 2 * SECOND };

TEST(an_evicted_entry_lives_until_its_samples_are_written)
{
	CLEANUP(registry_free)
	struct registry registry = { .remove_mark = remove_nothing,
				     .max_entries = 100,
				     .max_bytes = 1 << 20,
				     .batch_ns = SECOND,
				     .batch = 1 };

	registry_add(&registry, 1, &plain, sizeof(struct entry));
	registry_add(&registry, 2, &plain, sizeof(struct entry));
	registry.batch = 10;
	registry_sweep(&registry, 8);
	registry_sweep(&registry, 9);
	assert_int_equal(registry_get(&registry, 1)->forgotten_in, 10);

	assert_non_null(registry_revive(&registry, 2));
	registry_sweep(&registry, 10);
	assert_null(registry_get(&registry, 1));
	assert_non_null(registry_get(&registry, 2));
}

TEST(over_its_limit_a_registry_evicts_the_least_recently_used)
{
	CLEANUP(registry_free)
	struct registry registry = {
		.remove_mark = remove_nothing, .max_entries = 8, .max_bytes = 1 << 20, .batch_ns = 1
	};

	for (registry.batch = 1; registry.batch <= 10; registry.batch++)
		registry_add(&registry, registry.batch, &plain, sizeof(struct entry));
	registry_sweep(&registry, 10);
	for (uint64_t key = 1; key <= 10; key++)
		assert_int_equal(registry_get(&registry, key)->forgotten_in != 0, key <= 4);
}

RUN(CASE(kernels_that_can_deadlock_are_told_from_those_that_cannot),
    CASE(an_evicted_entry_lives_until_its_samples_are_written),
    CASE(over_its_limit_a_registry_evicts_the_least_recently_used))
