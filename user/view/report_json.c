#include "base/text.h"
#include "query/interval.h"
#include "view/caveats.h"
#include "view/report.h"

static json_t *amount_json(struct amount part, struct amount whole)
{
	struct interval interval = share_interval(part, whole);

	return json_pack("{sI sI sf s[ff]}", "samples", part.samples, "weight", part.weight,
			 "share", share_of(part.weight, whole.weight), "interval", interval.low,
			 interval.high);
}

static json_t *time_json(int64_t time)
{
	return json_sprintf("%s.%03dZ", utc_text(time, "%FT%T").text,
			    (int)(time % SECOND / MILLISECOND));
}

static json_t *ranked_json(const struct ranked *ranked, const struct rank_keys *keys,
			   struct amount all)
{
	json_t *row = json_object();

	if (rank_keys_have(keys, RANK_BY_COMM))
		json_object_set_new(row, "comm", json_string(ranked->comm));
	if (rank_keys_have(keys, RANK_BY_DSO))
		json_object_set_new(row, "dso", json_string(ranked->dso));
	if (rank_keys_have(keys, RANK_BY_SYMBOL))
		json_object_update_new(row, json_pack("{ss ss}", "symbol", ranked->symbol, "kind",
						      frame_kind_word(ranked->kind)));
	if (rank_keys_have(keys, RANK_BY_LINE))
		json_object_update_new(row, *ranked->file
						    ? json_pack("{ss sI}", "file", ranked->file,
								"line", (json_int_t)ranked->line)
						    : json_pack("{sn sn}", "file", "line"));
	else
		json_object_set_new(row, "total", amount_json(ranked->total, all));
	json_object_set_new(row, "self", amount_json(ranked->self, all));
	return row;
}

static json_t *rows_json(const struct report *report)
{
	struct amount all = report->totals->all;
	json_t *rows = json_array();

	for (size_t i = 0; !report->tree && i < report->row_count; i++)
		json_array_append_new(rows,
				      ranked_json(&report->ranking->rows.at[i], report->keys, all));
	for (size_t i = 0; report->tree && i < report->tree->rows.len; i++) {
		const struct tree_row *row = &report->tree->rows.at[i];

		json_array_append_new(rows,
				      json_pack("{si ss ss so so}", "depth", row->depth, "symbol",
						row->name, "kind", frame_kind_word(row->kind),
						"total", amount_json(row->total, all), "self",
						amount_json(row->self, all)));
	}
	return rows;
}

static json_t *quality_json(const struct totals *totals)
{
	const struct summary *minutes = &totals->minutes;
	json_t *lost = json_object(), *incomplete = json_object();
	autovec cut_vec cuts = totals_cuts(totals);

	for (int cause = 0; cause < LOSS_CAUSE_COUNT; cause++)
		json_object_set_new(lost, loss_cause_names[cause],
				    json_integer((json_int_t)minutes->lost[cause]));
	vec_each(cut, &cuts) {
		const char *cause = cut->marker + strlen(INCOMPLETE_PREFIX);

		json_object_setn_new(incomplete, cause, strcspn(cause, "]"),
				     json_integer((json_int_t)cut->samples));
	}
	return json_pack("{sI sI so so sI}", "seen", minutes->seen, "stored", minutes->stored,
			 "lost", lost, "incomplete", incomplete, "unreadable_files",
			 totals->source.problems.len);
}

void report_print_json(const struct report *report, FILE *out)
{
	const struct totals *totals = report->totals;
	CLEANUP(name_vec_free) name_vec caveats = caveats_list(totals, report->weight);
	bool has_span = totals->recorded.start < totals->recorded.end;
	json_t *warnings = json_array();

	vec_each(caveat, &caveats)
		json_array_append_new(warnings, json_string(*caveat));

	autojson json_t *json = json_pack(
		"{so? so? sI sI ss so so so}", "since",
		has_span ? time_json(totals->recorded.start) : NULL, "until",
		has_span ? time_json(totals->recorded.end) : NULL, "samples", totals->all.samples,
		"weight", totals->all.weight, "unit",
		streq(report->weight, WEIGHT_CPU) ? "nanoseconds" : report->weight, "quality",
		quality_json(totals), "warnings", warnings, "rows", rows_json(report));

	json_dumpf(json, out, JSON_INDENT(1) | JSON_REAL_PRECISION(6));
	fputc('\n', out);
}
