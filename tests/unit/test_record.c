#include "unit.h"

#include "base/clock.h"
#include "record/host/host.h"
#include "record/objects/registry.h"
#include "record/runtimes/python/python.h"

TEST(kernels_that_can_deadlock_are_told_from_those_that_cannot)
{
	static const struct {
		const char *release, *version, *signature;
		bool lacks_fix;
	} cases[] = {
		{ "6.1.0-9-amd64", "#1 SMP PREEMPT_DYNAMIC Debian 6.1.27-1 (2023-05-08)", NULL,
		  true },
		{ "6.1.0-10-amd64", "#1 SMP PREEMPT_DYNAMIC Debian 6.1.37-1 (2023-07-03)", NULL,
		  false },
		{ "6.1.35", "#1 SMP", NULL, true },
		{ "6.1.36-custom", "#1 SMP", NULL, false },
		{ "6.1.300", "#1 SMP", NULL, false },
		{ "6.1.0-1036-oem", "#36-Ubuntu SMP", "Ubuntu 6.1.0-1036.36-oem 6.1.79", false },
		{ "6.2.0-39-generic", "#40-Ubuntu SMP", "Ubuntu 6.2.0-39.40-generic 6.2.16", true },
		{ "6.3.5-200.fc38.x86_64", "#1 SMP", NULL, true },
		{ "6.4-rc7", "#1 SMP", NULL, false },
		{ "6.12.48+deb13-amd64", "#1 SMP Debian 6.12.48-1", NULL, false },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		if (kernel_release_lacks_nofault_fix(kernel_release_parse(
			    cases[i].release, cases[i].version, cases[i].signature)) !=
		    cases[i].lacks_fix)
			fail_msg("wrong for %s", cases[i].release);
	assert_true(kernel_release_parse("5.15.0-91-generic", "", NULL) < RELEASE(6, 1, 0));
}

TEST(python_line_tables_of_every_form)
{
	/* Short form; one line on, for two units; no columns, 100 on; long form, 2 back. */
	static const char table[] = "\x80\x00\xd9\x04\x08\xe8\x48\x03\xf0\x05\x00\x01\x01";
	static const int lines[] = { 10, 11, 11, 111, 109, 0 };

	for (size_t unit = 0; unit < ARRAY_SIZE(lines); unit++)
		assert_int_equal(
			python_line_at(cursor_over(table, sizeof(table) - 1), 10, 2 * unit),
			lines[unit]);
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
    CASE(python_line_tables_of_every_form),
    CASE(an_evicted_entry_lives_until_its_samples_are_written),
    CASE(over_its_limit_a_registry_evicts_the_least_recently_used))
