#include "unit.h"

#include "base/clock.h"
#include "record/loop/budget.h"

#define MB (UINT64_C(1) << 20)

static const struct budget_limits one_percent = { .cpu_share = 0.01 };

/* Drains of a second on one CPU. Returns how often the rate changed. */
static unsigned live(struct budget *budget, unsigned drains, uint64_t sample_ns,
		     struct spending rest)
{
	unsigned changes = 0;

	rest.length_ns = rest.all_cpus_ns = SECOND;
	while (drains--) {
		uint64_t rate = budget_rate(budget);

		rest.cpu_ns = rate * sample_ns;
		budget_charge(budget, &rest);
		changes += budget_rate(budget) != rate;
	}
	return changes;
}

TEST(the_rate_settles_under_the_budget_and_comes_back)
{
	struct budget budget;

	budget_init(&budget, one_percent, 999);
	assert_int_equal(live(&budget, 1000, 50000, (struct spending){}), 1);
	assert_in_range(budget_rate(&budget), 120, 200);
	assert_non_null(strstr(budget_note(&budget), "--max-cpu"));

	live(&budget, 20, 1000, (struct spending){});
	assert_int_equal(budget_rate(&budget), 999);
	assert_null(budget_note(&budget));
}

TEST(the_rate_has_a_floor_that_is_never_above_the_wanted_one)
{
	struct budget budget;

	budget_init(&budget, one_percent, 99);
	live(&budget, 20, SECOND / 10, (struct spending){});
	assert_int_equal(budget_rate(&budget), MIN_BUDGET_RATE);

	budget_init(&budget, one_percent, 1);
	assert_int_equal(live(&budget, 20, SECOND / 10, (struct spending){}), 0);
}

TEST(only_the_first_minute_of_indexing_is_free)
{
	struct spending indexing = { .helper_cpu_ns = SECOND };
	struct budget budget;

	budget_init(&budget, one_percent, 99);
	assert_int_equal(live(&budget, 60, 1000, indexing), 0);
	assert_int_not_equal(live(&budget, 3, 1000, indexing), 0);
}

TEST(memory_lowers_the_rate_only_once_the_caches_have_no_room)
{
	struct budget budget;

	budget_init(&budget, (struct budget_limits){ .memory_bytes = 64 * MB }, 99);
	live(&budget, 10, 0, (struct spending){ .memory_bytes = 90 * MB, .cache_bytes = 50 * MB });
	assert_int_equal(budget.cache_room, 24 * MB);
	assert_int_equal(budget_rate(&budget), 99);

	live(&budget, 3, 0, (struct spending){ .memory_bytes = 70 * MB, .cache_bytes = 8 * MB });
	assert_int_equal(budget_rate(&budget), 49);
	assert_non_null(strstr(budget_note(&budget), "--max-memory"));

	live(&budget, 10, 0, (struct spending){ .memory_bytes = 40 * MB });
	assert_int_equal(budget_rate(&budget), 99);
}

RUN(CASE(the_rate_settles_under_the_budget_and_comes_back),
    CASE(the_rate_has_a_floor_that_is_never_above_the_wanted_one),
    CASE(only_the_first_minute_of_indexing_is_free),
    CASE(memory_lowers_the_rate_only_once_the_caches_have_no_room))
