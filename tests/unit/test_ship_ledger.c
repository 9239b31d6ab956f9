#include <glob.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "fake_root.h"
#include "ship/ledger.h"

#define DAY_NUMBER "20000"
#define NOON (20000 * DAY + 12 * HOUR)
#define RECORD_SIZE 16

static struct ledger *reopen(struct ledger *ledger)
{
	ledger_close(ledger);
	ledger = ledger_open(root, "server");
	assert_non_null(ledger);
	return ledger;
}

static char *path_of_day(void)
{
	autofree char *pattern = must_asprintf("%s/*/" DAY_NUMBER, root);
	CLEANUP(globfree) glob_t found = {};

	assert_int_equal(glob(pattern, 0, NULL, &found), 0);
	return must_strdup(found.gl_pathv[0]);
}

TEST(entries_are_kept_apart_and_can_be_undone)
{
	struct ledger *ledger = reopen(NULL), *other = ledger_open(root, "other server");

	assert_int_equal(ledger_add(ledger, NOON, 1), 0);
	assert_int_equal(ledger_add(ledger, NOON + DAY, 2), 0);
	assert_int_equal(ledger_add(ledger, NOON, 3), 0);
	assert_int_equal(ledger_remove(ledger, NOON, 3), 0);
	ledger = reopen(ledger);
	assert_true(ledger_has(ledger, NOON, 1) && ledger_has(ledger, NOON + DAY, 2));
	assert_false(ledger_has(ledger, NOON, 2) || ledger_has(ledger, NOON, 3));
	assert_false(ledger_has(ledger, NOON + MINUTE, 1) || ledger_has(other, NOON, 1));
	ledger_close(ledger);
	ledger_close(other);
}

TEST(a_torn_record_and_undone_ones_leave_no_trace)
{
	struct ledger *ledger = reopen(NULL);
	struct stat status;

	ledger_add(ledger, NOON, 1);
	ledger_add(ledger, NOON, 2);

	autofree char *path = path_of_day();

	assert_int_equal(truncate(path, 2 * RECORD_SIZE - 3), 0);
	ledger = reopen(ledger);
	ledger_add(ledger, NOON, 3);
	ledger = reopen(ledger);
	for (uint64_t key = 10; key < 1000; key++) {
		ledger_add(ledger, NOON, key);
		ledger_remove(ledger, NOON, key);
	}
	ledger = reopen(ledger);
	assert_true(ledger_has(ledger, NOON, 1) && ledger_has(ledger, NOON, 3));
	assert_false(ledger_has(ledger, NOON, 2));
	assert_int_equal(stat(path, &status), 0);
	assert_int_equal(status.st_size, 2 * RECORD_SIZE);
	ledger_close(ledger);
}

TEST(a_day_that_cannot_be_read_is_a_problem)
{
	struct ledger *ledger = reopen(NULL);

	ledger_add(ledger, NOON, 1);

	autofree char *path = path_of_day();

	assert_int_equal(unlink(path) || mkdir(path, 0700), 0);
	ledger = reopen(ledger);
	assert_true(ledger_has(ledger, NOON, 2));
	assert_non_null(ledger_problem(ledger));
	assert_true(ledger_add(ledger, NOON, 2) < 0);
	ledger_close(ledger);
}

static void hold(struct ledger *ledger, const char *folder, int64_t minute)
{
	ledger_keep_only(ledger, &(string_vec){ &folder, 1 },
			 &(catalog){ &(struct archive_file){ .minute = minute }, minute != 0 });
}

TEST(a_day_is_forgotten_when_its_last_archive_drops_it)
{
	struct ledger *ledger = reopen(NULL);

	hold(ledger, "/a", NOON);
	hold(ledger, "/b", NOON);
	ledger_add(ledger, NOON, 1);
	hold(ledger, "/c", NOON + 365 * DAY);
	hold(ledger, "/a", NOON + DAY);
	hold(ledger, "/b", 0);
	hold(ledger, "/b", MINUTE_UNKNOWN);
	assert_true(ledger_has(ledger, NOON, 1));
	hold(ledger, "/b", NOON + DAY);
	assert_false(ledger_has(ledger, NOON, 1));
	ledger_close(ledger);
}

RUN(IN_FAKE_ROOT(entries_are_kept_apart_and_can_be_undone),
    IN_FAKE_ROOT(a_torn_record_and_undone_ones_leave_no_trace),
    IN_FAKE_ROOT(a_day_that_cannot_be_read_is_a_problem),
    IN_FAKE_ROOT(a_day_is_forgotten_when_its_last_archive_drops_it))
