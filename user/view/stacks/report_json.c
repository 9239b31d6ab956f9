#include "base/text.h"
#include "view/core/caveats.h"
#include "view/core/json.h"
#include "view/stacks/report.h"

static json_t *amount_json(const struct report *report, struct amount part)
{
	struct amount whole = report->totals->all;
	struct interval interval = report_interval(report, part);
	json_t *json = json_pack("{sI sI sf s[ff]}", "samples", part.samples, "weight", part.weight,
				 "share", share_of(part.weight, whole.weight), "interval",
				 interval.low, interval.high);

	if (streq(report->weight, WEIGHT_CPU))
		json_object_set_new(json, "cores", json_real(report_cores(report, part)));
	return json;
}

static json_t *ranked_json(const struct report *report, const struct ranked *ranked)
{
	const struct rank_keys *keys = report->keys;
	json_t *row = json_object();

	if (rank_keys_have(keys, RANK_BY_COMM))
		json_object_set_new(row, "comm", json_string(ranked->comm));
	if (rank_keys_have(keys, RANK_BY_DSO))
		json_object_set_new(row, "dso", json_string(ranked->dso));
	if (rank_keys_have(keys, RANK_BY_SYMBOL))
		json_object_update_new(row, json_pack("{ss ss}", "symbol", ranked->symbol, "kind",
						      frame_kind_word(ranked->kind)));
	if (rank_keys_have(keys, RANK_BY_REASON))
		json_object_update_new(row, reason_json(ranked->reason));
	if (rank_keys_have(keys, RANK_BY_LINE))
		json_object_update_new(row, *ranked->file
						    ? json_pack("{ss sI}", "file", ranked->file,
								"line", (json_int_t)ranked->line)
						    : json_pack("{sn sn}", "file", "line"));
	else
		json_object_set_new(row, "total", amount_json(report, ranked->total));
	json_object_set_new(row, "self", amount_json(report, ranked->self));
	return row;
}

static void add_row(const struct report *report, struct json_stream *rows, json_t *row,
		    uint32_t number)
{
	struct counter_view counters = report_counters(report);

	json_object_set_new(row, "counters", counters_json(&counters, number));
	json_stream_add(rows, row);
}

static void add_ranking(const struct report *report, struct json_stream *rows)
{
	for (size_t i = 0; i < report->row_count; i++) {
		const struct ranked *row = &report->ranking->rows.at[i];

		add_row(report, rows, ranked_json(report, row), row->number);
	}
}

static void add_tree(const struct report *report, struct json_stream *rows)
{
	call_tree_each(row, report->tree)
		add_row(report, rows,
			json_pack("{si ss ss ss* so so}", "depth", row->depth, "symbol", row->name,
				  "kind", frame_kind_word(row->kind), "dso", row->dso, "total",
				  amount_json(report, row->total), "self",
				  amount_json(report, row->self)),
			row->number);
}

static json_t *quality_json(const struct totals *totals)
{
	const struct metadata *minutes = &totals->coverage.minutes;
	json_t *lost = json_object(), *incomplete = json_object();
	autovec incomplete_count_vec incomplete_stacks = totals_incomplete_stacks(totals);

	for (int cause = 0; cause < LOSS_CAUSE_COUNT; cause++)
		json_object_set_new(lost, loss_cause_names[cause],
				    json_integer((json_int_t)minutes->lost[cause]));
	vec_each(incomplete_count, &incomplete_stacks) {
		const char *cause = incomplete_count->marker + strlen(INCOMPLETE_PREFIX);
		autofree char *key = must_asprintf("%.*s", (int)strcspn(cause, "]"), cause);

		json_object_set_new(incomplete, key,
				    json_integer((json_int_t)incomplete_count->samples));
	}
	return json_pack("{sI sI so so sI}", "seen", minutes->seen, "stored", minutes->stored,
			 "lost", lost, "incomplete", incomplete, "unreadable_files",
			 totals->coverage.source.problems.len);
}

void report_print_json(const struct report *report, FILE *out)
{
	const struct totals *totals = report->totals;
	CLEANUP(name_vec_free) name_vec caveats = caveats_list(totals, report->weight);
	const struct counter_view counters = { &totals->counters, &totals->coverage.minutes };
	json_t *json = span_json(totals->coverage.recorded);

	json_object_update_new(
		json, json_pack("{ss sI sI ss so so so so}", "event", totals->event, "samples",
				totals->all.samples, "weight", totals->all.weight, "unit",
				weight_is_time(report->weight) ? UNIT_OF_TIME : report->weight,
				"quality", quality_json(totals), "warnings", texts_json(&caveats),
				"unavailable", uncounted_json(&counters), "rows", json_array()));
	json_object_set_new(json, "time", json_string(time_kind_names[totals->time]));
	json_object_set_new(json, "hosts",
			    json_integer(dict_count(&totals->coverage.source.hosts)));

	struct json_stream rows = json_stream_start(json, "rows", out);

	(report->tree ? add_tree : add_ranking)(report, &rows);
	json_stream_end(&rows);
}
