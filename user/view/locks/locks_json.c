#include "view/core/caveats.h"
#include "view/core/json.h"
#include "view/core/shares.h"
#include "view/locks/locks.h"

static json_t *amount_json(const struct lock_report *report, struct amount amount)
{
	return json_pack("{sf sf sI}", "rate", lock_report_rate(report, amount), "share",
			 share_of(amount.weight, report->totals->all.weight), "samples",
			 amount.samples);
}

static json_t *spin_group_json(const struct lock_report *report, const struct spin_group *group)
{
	double whole = (double)group->amount.weight;
	json_t *json = json_pack("{ss so ss? so so}", "kind", spin_kind_names[group->kind],
				 "function", text_json(group->lock_caller), "likely_lock",
				 group->likely_lock, "through", shares_json(&group->entries, whole),
				 "user_code", shares_json(&group->user_code, whole));

	json_object_set_new(
		json, "function_kind",
		text_json(*group->lock_caller ? frame_kind_word(group->caller_kind) : ""));
	json_object_update_new(json, amount_json(report, group->amount));
	attribution_add_to_json(&group->attribution, whole, json);
	return json;
}

static json_t *wait_group_json(const struct wait_group *group)
{
	double whole = (double)group->total_ns;
	json_t *json = json_pack(
		"{ss so sI sI sI sI sI sI sI sI so so so so}", "type", group->type, "name",
		text_json(group->name), "waits", group->waits, "traced", group->traced, "total_ns",
		group->total_ns, "p50_ns", wait_group_quantile(group, 0.5), "p90_ns",
		wait_group_quantile(group, 0.9), "p99_ns", wait_group_quantile(group, 0.99),
		"max_ns", group->longest_ns, "lock_count",
		(json_int_t)dict_count(&group->locks.names), "locks",
		shares_json(&group->locks, whole), "callers", shares_json(&group->callers, whole),
		"through", shares_json(&group->entries, whole), "stacks",
		shares_json(&group->stacks, whole));

	attribution_add_to_json(&group->attribution, whole, json);
	return json;
}

static json_t *waits_json(const struct lock_report *report)
{
	const struct waits *waits = report->waits;
	const struct coverage *coverage = &waits->totals.coverage;

	if (!waits_were_traced(waits))
		return json_null();

	json_t *json = span_json(coverage->recorded), *rows = json_array();

	for (size_t i = 0; i < MIN(waits->groups.len, report->limit); i++)
		json_array_append_new(rows, wait_group_json(&waits->groups.at[i]));
	json_object_update_new(
		json, json_pack("{sf sI so}", "traced_seconds",
				share_of(coverage_time_in(coverage, coverage->recorded), SECOND),
				"lost", waits_lost(waits), "rows", rows));
	return json;
}

static json_t *blocked_json(const struct lock_report *report)
{
	const struct blocked_on_locks *blocked = report->blocked;

	if (!blocked || !blocked->totals.waits_recorded_ns)
		return json_null();

	json_t *rows = json_array();

	for (size_t i = 0; i < MIN(blocked->ranking.rows.len, report->limit); i++) {
		const struct ranked *row = &blocked->ranking.rows.at[i];

		json_array_append_new(rows,
				      json_pack("{ss ss ss ss sI sf}", "reason",
						wait_reason_name(row->reason.reason), "symbol",
						row->symbol, "kind", frame_kind_word(row->kind),
						"dso", row->dso, "total_ns", row->self.weight,
						"threads", blocked_threads(blocked, row->self)));
	}
	return rows;
}

void locks_print_json(const struct lock_report *report, FILE *out)
{
	const struct spinning *spinning = report->spinning;
	CLEANUP(name_vec_free) name_vec caveats = caveats_list(report->totals, report->weight);
	json_t *json = span_json(report->totals->coverage.recorded), *rows = json_array();

	for (size_t i = 0; i < MIN(spinning->groups.len, report->limit); i++)
		json_array_append_new(rows, spin_group_json(report, &spinning->groups.at[i]));
	json_object_update_new(
		json,
		json_pack("{ss so so so so so so ss}", "unit", rate_unit_of(report->weight).name,
			  "warnings", texts_json(&caveats), "spinning",
			  amount_json(report, spinning->spun), "futex",
			  amount_json(report, spinning->by_kind[SPIN_FUTEX]), "interrupts_off",
			  amount_json(report, spinning->by_kind[SPIN_INTERRUPTS_OFF]), "rows", rows,
			  "waits", waits_json(report), "traceable", lock_report_traceable(report)));
	json_object_set_new(json, "asleep", blocked_json(report));
	print_json(json, out);
}
