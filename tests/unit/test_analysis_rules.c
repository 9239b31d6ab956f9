/* Catches what the compiler cannot, in a new rule of `explain`. */
#include "unit.h"

#include <glob.h>

#include "analysis/explain/rules/table.h"

static void every_rule_has_the_required_fields(void **state)
{
	for (size_t i = 0; i < rule_count; i++) {
		const struct rule *rule = rules[i];

		if (!rule->cause || !rule->title || !rule->severity || !rule->command ||
		    (!rule->least_change && rule->signal != SIGNAL_NONE))
			fail_msg("row %zu of table.c lacks a field that rule.h requires", i + 1);
	}
}

static void every_rule_file_has_a_row(void **state)
{
	glob_t files;

	assert_int_equal(glob("user/analysis/explain/rules/*/*.c", 0, NULL, &files), 0);
	assert_int_equal(files.gl_pathc, rule_count);
	globfree(&files);
}

static void a_rule_names_a_script_function_without_its_file(void **state)
{
	assert_true(name_list_has("compress", "compress (/srv/logs.py:7)_[j]"));
	assert_false(name_list_has("compress", "compress_logs (/srv/logs.py:7)_[j]"));
}

RUN(CASE(every_rule_has_the_required_fields), CASE(every_rule_file_has_a_row),
    CASE(a_rule_names_a_script_function_without_its_file))
