#include "base/text.h"
#include "view/core/caveats.h"
#include "view/core/figures.h"
#include "view/core/shares.h"
#include "view/core/table.h"
#include "view/locks/locks.h"

static const char *const kind_phrases[SPIN_KIND_COUNT] = {
	[SPIN_SPINLOCK] = "on a spinlock",     [SPIN_PARAVIRT] = "on a paravirtual spinlock",
	[SPIN_RWLOCK] = "on an rwlock",	       [SPIN_MUTEX] = "spinning on a mutex",
	[SPIN_RWSEM] = "spinning on an rwsem", [SPIN_USER] = "on a user-space spinlock",
	[SPIN_FUTEX] = "in futex calls",       [SPIN_INTERRUPTS_OFF] = "with interrupts off",
};

static void print_amount(const struct lock_report *report, struct amount amount, FILE *out)
{
	fprintf(out, "%s %s (%.1f%%)", figure_text(lock_report_rate(report, amount)).text,
		rate_unit_of(report->weight).name,
		100 * share_of(amount.weight, report->totals->all.weight));
}

static void print_group(const struct lock_report *report, const struct spin_group *group, FILE *out)
{
	double whole = (double)group->amount.weight;

	fputc('\n', out);
	print_amount(report, group->amount, out);
	fprintf(out, " %s, in %s; %lu sample%s\n", kind_phrases[group->kind],
		*group->lock_caller ? group->lock_caller : "an unknown caller",
		group->amount.samples, plural(group->amount.samples));
	if (group->likely_lock) {
		print_label("probably", out);
		fprintf(out, "%s\n", group->likely_lock);
	}
	shares_print_line("through", &group->entries, whole, out);
	shares_print_line("user code", &group->user_code, whole, out);
	attribution_print_lines(&group->attribution, whole, out);
}

static void print_spinning(const struct lock_report *report, FILE *out)
{
	const struct spinning *spinning = report->spinning;
	size_t count = MIN(spinning->groups.len, report->limit);

	if (!count) {
		fprintf(out, "# None of the %lu samples was spinning on a lock.\n",
			report->totals->all.samples);
		return;
	}
	fputs("# Spinning: ", out);
	print_amount(report, spinning->spun, out);
	for (enum spin_kind kind = SPIN_FUTEX; kind < SPIN_KIND_COUNT; kind++) {
		if (spinning->by_kind[kind].samples) {
			fprintf(out, "; %s: ", kind_phrases[kind]);
			print_amount(report, spinning->by_kind[kind], out);
		}
	}
	fputc('\n', out);
	for (size_t i = 0; i < count; i++)
		print_group(report, &spinning->groups.at[i], out);
	fputc('\n', out);
	if (count < spinning->groups.len)
		fprintf(out, "# %zu more; --limit 0 shows all.\n", spinning->groups.len - count);
	if (spinning->by_kind[SPIN_INTERRUPTS_OFF].samples)
		fprintf(out,
			"# With interrupts off, the timer cannot tell spinning from work under the "
			"lock.\n# %s on x86-64.\n",
			spinning->has_traceable
				? "`record --locks` can, and so can `record -e cpu-clock,cycles`"
				: "`record -e cpu-clock,cycles` can");
}

static void add_wait_row(struct table *table, enum wait_grouping by, const struct wait_group *group)
{
	static const double quantiles[] = { 0.5, 0.9, 0.99 };
	size_t locks = dict_count(&group->locks.names);

	table_add_cell(table, "%s%lu", group->waits == group->traced ? "" : "~", group->waits);
	table_add_cell(table, "%s", duration_text((double)group->total_ns).text);
	for (size_t i = 0; i < ARRAY_SIZE(quantiles); i++)
		table_add_cell(
			table, "%s",
			duration_text((double)wait_group_quantile(group, quantiles[i])).text);
	table_add_cell(table, "%s", duration_text((double)group->longest_ns).text);
	table_add_cell(table, "%s", group->type);
	if (locks > 1)
		table_add_cell(table, "%s%s(%zu locks)", group->name, *group->name ? " " : "",
			       locks);
	else
		table_add_cell(table, "%s%s#%s", group->name, *group->name ? " " : "",
			       (const char *)dict_key(&group->locks.names, 0));
	table_add_cell(table, "%s", shares_heaviest(&group->entries).name);
	table_add_cell(table, "%s", shares_heaviest(&group->attribution.programs).name);
	table_add_cell(
		table, "%s",
		shares_heaviest(by == WAITS_BY_STACK ? &group->stacks : &group->callers).name);
	if (group->waits != group->traced)
		table_add_note(table,
			       "~ is scaled up from the waits that the budget let through. Max "
			       "is the longest of those.");
}

static void print_waits(const struct lock_report *report, FILE *out)
{
	static const char *const figures[] = { "Waits", "Total", "p50", "p90", "p99", "Max" };
	static const char *const names[] = { "Type", "Lock", "Through", "Thread" };
	const struct waits *waits = report->waits;
	const struct coverage *coverage = &waits->totals.coverage;
	size_t count = MIN(waits->groups.len, report->limit);
	CLEANUP(table_free) struct table table = {};

	if (!waits_were_traced(waits)) {
		if (!streq(lock_report_traceable(report), "none"))
			fputs("# No waits were traced in this time. `flamelog record --locks=auto` "
			      "does "
			      "that.\n",
			      out);
		return;
	}
	fprintf(out, "\n# Traced for %s: %s\n",
		duration_text((double)coverage_time_in(coverage, coverage->recorded)).text,
		count ? weight_text(waits->totals.all.weight, LOCK_WAIT_EVENT).text : "no waits");
	for (size_t i = 0; i < ARRAY_SIZE(figures); i++)
		table_add_column(&table, figures[i], ALIGN_RIGHT);
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		table_add_column(&table, names[i], ALIGN_LEFT);
	table_add_column(&table, waits->by == WAITS_BY_STACK ? "Stack" : "Caller", ALIGN_LEFT);
	for (size_t i = 0; i < count; i++)
		add_wait_row(&table, waits->by, &waits->groups.at[i]);
	if (count < waits->groups.len)
		table_add_note(&table, "%zu more rows; --limit 0 shows all.",
			       waits->groups.len - count);
	if (waits_lost(waits))
		table_add_note(&table,
			       "%lu of the %lu traced waits in these minutes were lost. A lower "
			       "--lock-budget or a shorter --drain leaves more room.",
			       waits_lost(waits), coverage->minutes.seen);
	if (count)
		table_print(&table, out);
}

static void print_what_is_estimated(const struct spinning *spinning, FILE *out)
{
	if (!spinning->has_untraceable)
		return;
	fprintf(out,
		"# %s the lock tracepoints of Linux 5.19, so no wait can be traced there.\n"
		"# The times are estimated from samples, and a lock is inferred from its caller.\n"
		"# Samples do not show how many waits there were, how long each was, or any that "
		"slept.\n",
		spinning->has_traceable ? "Some of these kernels lack"
					: "The recorded kernel lacks");
}

static void print_blocked(const struct lock_report *report, FILE *out)
{
	const struct blocked_on_locks *blocked = report->blocked;
	size_t count = MIN(blocked->ranking.rows.len, report->limit);
	CLEANUP(table_free) struct table table = {};

	if (!count) {
		fprintf(out, "# %s.\n\n",
			blocked->totals.waits_recorded_ns ? "No thread was found asleep on a lock"
							  : "No waits were recorded in that time");
		return;
	}
	fprintf(out, "# Asleep on locks: %s\n", duration_text((double)blocked->all.weight).text);
	table_add_column(&table, "Time", ALIGN_RIGHT);
	table_add_column(&table, "Threads", ALIGN_RIGHT);
	table_add_column(&table, "Reason", ALIGN_LEFT);
	table_add_column(&table, "Shared object", ALIGN_LEFT);
	table_add_column(&table, "Function", ALIGN_LEFT);
	for (const struct ranked *row = blocked->ranking.rows.at; count--; row++) {
		table_add_cell(&table, "%s", duration_text((double)row->self.weight).text);
		table_add_cell(&table, "%s", figure_text(blocked_threads(blocked, row->self)).text);
		table_add_cell(&table, "%s", reason_text(row->reason).text);
		table_add_cell(&table, "%s", *row->dso ? row->dso : "-");
		table_add_function(&table, 0, row->kind, row->symbol);
	}
	if (report->limit < blocked->ranking.rows.len)
		table_add_note(&table, "%zu more rows; --limit 0 shows all.",
			       blocked->ranking.rows.len - report->limit);
	table_print(&table, out);
	fputc('\n', out);
}

void locks_print_text(const struct lock_report *report, FILE *out)
{
	if (report->blocked)
		print_blocked(report, out);
	print_spinning(report, out);
	print_waits(report, out);
	print_what_is_estimated(report->spinning, out);
}
