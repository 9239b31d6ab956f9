#include "view/doctor/doctor.h"

#include "record/perf/pmu.h"
#include "view/core/json.h"
#include "view/core/table.h"

static const char *const status_words[] = { "ok", "note", "warning", "failed" };

void checks_print_text(const check_vec *checks, FILE *out)
{
	vec_each(check, checks) {
		fprintf(out, "%-8s %-20s %s\n", status_words[check->status], check->name,
			check->finding);
		if (*check->fix)
			fprintf(out, "%-8s %-20s %s\n", "", "  to fix:", check->fix);
	}
	fputs(checks_have_failure(checks)
		      ? "\nThis host cannot record until the failures are fixed.\n"
		      : "\nThis host can record.\n",
	      out);
}

void checks_print_json(const check_vec *checks, FILE *out)
{
	json_t *list = json_array();

	vec_each(check, checks)
		json_array_append_new(list, json_pack("{ss ss ss ss?}", "name", check->name,
						      "status", status_words[check->status],
						      "finding", check->finding, "fix",
						      *check->fix ? check->fix : NULL));
	print_json(json_pack("{sb so}", "can_record", !checks_have_failure(checks), "checks", list),
		   out);
}

void host_events_print(const char *btf, bool as_json, FILE *out)
{
	static const char *const kinds[] = { [CLASS_CLOCK] = "clock",
					     [CLASS_HARDWARE] = "hardware",
					     [CLASS_SOFTWARE] = "software" };
	CLEANUP(name_vec_free) name_vec tracepoints = events_list_tracepoints(btf);
	CLEANUP(table_free) struct table table = {};
	autovec event_vec events = events_generic();
	autojson json_t *list = json_array();

	table_add_column(&table, "Event", ALIGN_LEFT);
	table_add_column(&table, "Kind", ALIGN_LEFT);
	table_add_column(&table, "Here", ALIGN_LEFT);
	vec_each(event, &events) {
		bool counts = !pmu_why_not_counted(event);
		const char *why_not = pmu_why_not_sampled(event);

		table_add_cell(&table, "%s", event->name);
		table_add_cell(&table, "%s", kinds[event->class]);
		table_add_cell(&table, "%s%s",
			       counts ? "" : "n/a: ", why_not ?: "counts and samples");
		json_array_append_new(list,
				      json_pack("{ss ss sb sb ss?}", "name", event->name, "kind",
						kinds[event->class], "can_count", counts,
						"can_sample", !why_not, "reason", why_not));
	}
	vec_each(name, &tracepoints) {
		table_add_cell(&table, "%s", *name);
		table_add_cell(&table, "tracepoint");
		table_add_cell(&table, "samples");
	}
	table_add_note(&table,
		       "Give a tracepoint with its group, as in sched:sched_switch, and one "
		       "system call as syscalls:sys_enter_NAME.");
	if (as_json)
		print_json(json_pack("{sO so}", "events", list, "tracepoints",
				     texts_json(&tracepoints)),
			   out);
	else
		table_print(&table, out);
}
