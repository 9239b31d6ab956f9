#include <math.h>

#include "view/core/caveats.h"
#include "view/core/json.h"
#include "view/core/shares.h"
#include "view/explain/explain.h"

static json_t *signal_json(const struct episode *episode)
{
	return json_pack("{ss? ss ss so ss ss sf}", "service", episode->service, "cause",
			 episode->rule->cause, "title", episode->rule->title, "subject",
			 text_json(episode_subject(episode)), "host", episode->host->name, "unit",
			 rule_unit(episode->rule), "usual", episode->usual);
}

static json_t *episode_json(const struct episode *episode)
{
	json_t *json = signal_json(episode);

	json_object_update_new(json, span_json(episode->window));
	json_object_update_new(
		json, json_pack("{sf sf}", "level", episode->level, "peak", episode->peak));
	return json;
}

static json_t *left_out_json(const left_out_vec *all)
{
	json_t *list = json_array();

	vec_each(each, all) {
		const struct episode *episode = &each->episode;
		json_t *json =
			span_length(episode->window) ? episode_json(episode) : signal_json(episode);

		json_object_update_new(json, json_pack("{si si}", "days", (int)each->days,
						       "of_days", (int)each->of_days));
		if (span_length(episode->window))
			json_object_update_new(json, json_pack("{sI so}", "other_times",
							       (json_int_t)episode->other_times,
							       "program",
							       text_json(each->program ?: "")));
		if (episode->period)
			json_object_set_new(json, "period_seconds",
					    json_integer(episode->period / SECOND));
		json_array_append_new(list, json);
	}
	return list;
}

static json_t *sentences_json(name_vec sentences)
{
	json_t *list = texts_json(&sentences);

	name_vec_free(&sentences);
	return list;
}

static json_t *details_json(const struct details *details)
{
	json_t *json = episode_json(&details->episode);

	json_object_update_new(
		json, json_pack("{ss? so}", "service",
				details->trend ? details->episode.subject : details->service,
				"function", text_json(details_function(details))));
	return json;
}

static void add_story(const struct finding *finding, json_t *json)
{
	static const char *const kinds[] = { "restart", "build", "pod", "limit", "oom-kill" };
	const struct circumstances *around = &finding->circumstances;
	autofree char *summary = finding_summary(finding);
	json_t *times = json_array(), *changes = json_array();

	vec_each(time, &finding->times)
		json_array_append_new(times, span_json(*time));
	vec_each(each, &around->list) {
		autofree char *text = circumstance_text(each);

		json_array_append_new(changes,
				      json_pack("{ss so ss ss? ss? ss?}", "kind", kinds[each->kind],
						"time", time_json(each->time), "text", text, "name",
						each->name, "before", each->before, "after",
						each->after));
	}
	json_object_update_new(json, json_pack("{ss sb so so ss?}", "summary", summary, "ongoing",
					       finding->is_ongoing, "times", times, "changes",
					       changes, "thread", finding_thread(finding)));
	if (around->periods > 0)
		json_object_update_new(
			json,
			json_pack(
				"{sf so}", "throttled_percent",
				100 * around->throttled_periods / around->periods, "limit_cores",
				number_json(around->limit_cores > 0 ? around->limit_cores : NAN)));
}

static void add_evidence(const struct finding *finding, json_t *json)
{
	const struct details *details = finding->cause;
	autovec weighed_names grown = shares_rank(&details->code.stacks, 0, STACKS_KEPT);
	json_t *stacks = json_array(), *vitals = json_object(), *effects = json_array();

	vec_each(stack, &grown)
		json_array_append_new(
			stacks, json_pack("{ss sf}", "stack", stack->name, "cores", stack->weight));
	vec_each(reading, &details->clues)
		json_object_set_new(vitals, reading->clue->name,
				    json_pack("{so so ss}", "during",
					      number_json(clue_reading_value(reading, DURING)),
					      "beside",
					      number_json(clue_reading_value(reading, BESIDE)),
					      "unit", reading->clue->unit));
	vec_each(effect, &finding->effects)
		json_array_append_new(effects, details_json(*effect));
	json_object_update_new(json, json_pack("{so so so sf}", "stacks", stacks, "vitals", vitals,
					       "effects", effects, "spinning_cores",
					       finding_spinning(finding).cores));
}

static json_t *behind_json(const struct behind *behind)
{
	static const char *const kinds[] = { [BEHIND_HOLDER] = "holder",
					     [BEHIND_CPU_USER] = "cpu",
					     [BEHIND_DISK_USER] = "disk",
					     [BEHIND_QUOTA] = "quota" };
	autofree char *text = behind_text(behind);

	if (!text)
		return json_null();
	return json_pack("{ss ss ss? so? ss? ss?}", "kind", kinds[behind->kind], "text", text,
			 "name", behind->name, "id", behind->id ? json_integer(behind->id) : NULL,
			 "owner", behind->owner, "function", behind->function);
}

static void drop_pids(json_t *processes)
{
	for (size_t i = 0; i < json_array_size(processes); i++)
		json_object_update_new(json_array_get(processes, i),
				       json_pack("{sn sn}", "pid", "count"));
}

json_t *finding_json(const struct explain_report *report, const struct finding *finding)
{
	const struct details *details = finding->cause;
	autofree char *command = finding_command(report, finding);
	const struct named_code *asking = finding_asking_code(finding);
	json_t *json = details_json(details);

	json_object_update_new(
		json, json_pack("{sf sI so so so so ss ss}", "score", finding->score, "other_times",
				(json_int_t)finding->times.len - 1, "through",
				shares_json(&details->code.entries, details->cores), "user_code",
				shares_json(&details->code.user_code, details->cores), "measured",
				sentences_json(finding_measured(finding)), "inferred",
				sentences_json(finding_inferred(finding)), "advice",
				details->episode.rule->advice ?: "", "command", command));
	json_object_set_new(json, "path", asking ? texts_json(&asking->path) : json_array());
	json_object_set_new(json, "behind", behind_json(&finding->behind));
	attribution_add_to_json(&details->attribution, details->cores, json);
	if (details->times.grain)
		drop_pids(json_object_get(json, "processes"));
	if (details->trend && details->trend->new_build)
		json_object_update_new(json,
				       json_pack("{ss ss}", "old_build", details->trend->old_build,
						 "new_build", details->trend->new_build));
	add_story(finding, json);
	add_evidence(finding, json);
	return json;
}

static json_t *hosts_json(const struct explain_report *report)
{
	json_t *list = json_array();

	for (size_t i = 0; i < report->outlier_count; i++) {
		const struct outlier *outlier = &report->outliers->list.at[i];
		autofree char *command = outlier_command(report, outlier);
		bool is_jump = span_length(outlier->window);
		json_t *json = span_json(is_jump ? outlier->window : report->explanation->asked);

		json_object_update_new(json, json_pack("{ss ss sf sf ss ss}", "host", outlier->host,
						       "measure", outlier->measure, "percent",
						       outlier->percent, "usual", outlier->usual,
						       "against", is_jump ? "itself" : "others",
						       "command", command));
		json_array_append_new(list, json);
	}
	return json_pack("{sI sI so}", "count", (json_int_t)dict_count(&report->outliers->hosts),
			 "scanned", (json_int_t)report->hosts_scanned, "standing_out", list);
}

void explain_print_json(const struct explain_report *report, FILE *out)
{
	static const char *const verdicts[] = { "clear", "saturated", "findings" };
	const struct explanation *explanation = report->explanation;
	autofree char *checked = checked_text(explanation);
	CLEANUP(name_vec_free) name_vec caveats = caveats_list(report->totals, WEIGHT_CPU);
	json_t *json = span_json(explanation->asked), *findings = json_array();
	json_t *baseline = span_json(report->totals->coverage.recorded);

	json_object_set_new(baseline, "excludes_selection",
			    json_boolean(explanation->survey.baseline_is_outside));
	vec_each(finding, &explanation->findings)
		json_array_append_new(findings, finding_json(report, finding));
	json_object_update_new(json, json_pack("{so so so so so}", "baseline", baseline, "warnings",
					       texts_json(&caveats), "findings", findings, "steady",
					       left_out_json(&explanation->always_high), "routine",
					       left_out_json(&explanation->routine)));
	json_object_update_new(json, json_pack("{so sI sI sI}", "as_usual",
					       left_out_json(&explanation->usual), "unlisted",
					       (json_int_t)explanation->unlisted, "unread",
					       (json_int_t)explanation->unread, "short_cpu_waits",
					       (json_int_t)explanation->swings));
	json_object_update_new(json,
			       json_pack("{ss ss}", "verdict", verdicts[explain_verdict(report)],
					 "checked", checked));
	json_object_set_new(json, "own_cpu_seconds",
			    json_real(share_of(explanation->survey.own_ns, SECOND)));
	if (dict_count(&report->outliers->hosts) > 1)
		json_object_set_new(json, "hosts", hosts_json(report));
	print_json(json, out);
}
