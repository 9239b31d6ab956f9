#include "view/usage/metrics.h"

#include "base/clock.h"
#include "base/text.h"

/* This bounds the number of series, since a foreign archive may name any number of causes. */
#define MAX_CAUSES 20

struct printer {
	FILE *out;
	const char *name;
};

static void start_gauge(struct printer *printer, const char *name, const char *help)
{
	printer->name = name;
	fprintf(printer->out, "# HELP flamelog_%s %s\n# TYPE flamelog_%s gauge\n", name, help,
		name);
}

/* `labels` are names and values in turn, up to a NULL. Values have no control characters. */
static void print_series(const struct printer *printer, double value, const char *const *labels)
{
	FILE *out = printer->out;

	fprintf(out, "flamelog_%s", printer->name);
	for (const char *const *label = labels; *label; label += 2) {
		fprintf(out, "%c%s=\"", label == labels ? '{' : ',', *label);
		for (const char *at = label[1]; *at; at++)
			fprintf(out, "%s%c", strchr("\\\"", *at) ? "\\" : "", *at);
		fputs(label[2] ? "\"" : "\"}", out);
	}
	fprintf(out, " %.13g\n", value);
}

#define SERIES(printer, value, ...) \
	print_series(printer, value, (const char *[]){ __VA_ARGS__, NULL })

static void print_gauge(struct printer *printer, const char *name, double value, const char *help)
{
	start_gauge(printer, name, help);
	SERIES(printer, value, NULL);
}

static void print_quality(struct printer *printer, const struct totals *totals)
{
	const struct metadata *minutes = &totals->coverage.minutes;
	autovec incomplete_count_vec incomplete_stacks = totals_incomplete_stacks(totals);
	uint64_t incomplete_count = 0;

	print_gauge(printer, "window_samples", (double)minutes->seen,
		    "Samples taken in the window, stored or lost.");
	start_gauge(printer, "window_lost_samples", "Samples lost in the window, by cause.");
	for (int cause = 0; cause < LOSS_CAUSE_COUNT; cause++)
		SERIES(printer, (double)minutes->lost[cause], "cause", loss_cause_names[cause]);
	start_gauge(printer, "window_incomplete_samples",
		    "Samples in the window whose stacks were cut, by cause.");
	vec_each(each, &incomplete_stacks) {
		const char *name = each->marker + strlen(INCOMPLETE_PREFIX);
		autofree char *cause = must_asprintf("%.*s", (int)strcspn(name, "]"), name);

		if (each - incomplete_stacks.at < MAX_CAUSES)
			SERIES(printer, (double)each->samples, "cause", cause);
		incomplete_count += each->samples;
	}
	print_gauge(printer, "incomplete_ratio", share_of(incomplete_count, totals->all.samples),
		    "Share of the window's stacks that were cut.");
	print_gauge(printer, "unreadable_files", (double)totals->coverage.source.problems.len,
		    "Files of the window that could not be read.");
}

static void print_cpu_use(struct printer *printer, const struct health *health)
{
	uint64_t time = health->recorded_ns;

	start_gauge(printer, "cpu_cores", "Cores in use by what is recorded, by mode.");
	for (int kind = 0; kind < WORK_KIND_COUNT; kind++)
		SERIES(printer, share_of(health->work_ns[kind], time), "mode", work_names[kind]);
	print_gauge(printer, "spin_cores", share_of(health->spin_ns, time),
		    "Cores spinning on locks.");
	start_gauge(printer, "pod_cpu_cores",
		    "Cores in use by each of the busiest pods. The series without a pod sums the "
		    "rest.");
	vec_each(pod, &health->pods)
		SERIES(printer, share_of(pod->cpu_ns, time), "namespace", pod->namespace, "pod",
		       pod->name);
	start_gauge(printer, "pod_spin_cores", "Cores that those pods spent spinning on locks.");
	vec_each(pod, &health->pods)
		SERIES(printer, share_of(pod->spin_ns, time), "namespace", pod->namespace, "pod",
		       pod->name);
}

static void print_services(struct printer *printer, const struct health *health)
{
	uint64_t waits_ns = health->waits_recorded_ns;

	start_gauge(printer, "service_cpu_cores",
		    "Cores in use by each of the busiest services. The series without one sums the "
		    "rest.");
	vec_each(each, &health->services)
		SERIES(printer, share_of(each->cpu_ns, health->recorded_ns), "service", each->name);
	if (!waits_ns)
		return;
	start_gauge(printer, "service_blocked_threads",
		    "Their threads that were blocked, on average.");
	vec_each(each, &health->services)
		SERIES(printer, share_of(each->blocked_ns, waits_ns), "service", each->name);
	start_gauge(printer, "service_throttled_threads",
		    "Those of them that a CPU quota held back.");
	vec_each(each, &health->services)
		SERIES(printer, share_of(each->throttled_ns, waits_ns), "service", each->name);
}

static void print_findings(struct printer *printer, const struct explanation *explanation)
{
	CLEANUP(dict_free) struct dict printed = {};

	print_gauge(printer, "saturated", explanation_is_saturated(explanation),
		    "1 if the CPUs have had more work than they can do all along.");
	start_gauge(printer, "finding",
		    "For how many seconds each finding of `flamelog explain` has been going on.");
	vec_each(finding, &explanation->findings) {
		const char *cause = finding->cause->episode.rule->cause,
			   *service = finding->cause->service ?: "";
		autofree char *key = must_asprintf("%s %s", cause, service);

		if (!finding->is_ongoing || dict_find_text(&printed, key) != DICT_MISSING)
			continue;
		dict_add_text(&printed, key);
		SERIES(printer, share_of(span_length(vec_last(&finding->times)), SECOND), "cause",
		       cause, "service", service);
	}
}

void metrics_print(const struct health *health, const struct explanation *explanation, FILE *out)
{
	const struct metadata *newest = &health->newest;
	struct own_cost cost = health->totals.coverage.minutes.cost;
	struct printer printer = { out };

	print_gauge(&printer, "last_drain_timestamp_seconds", share_of(health->last_drain, SECOND),
		    "When the newest recorded time ends, or 0 if there is none.");
	if (!health->recorded_ns)
		return;
	start_gauge(&printer, "recording_info", "What the newest recording is of.");
	SERIES(&printer, 1, "host", newest->host, "event", newest->event);
	print_gauge(&printer, "window_seconds", share_of(health->recorded_ns, SECOND),
		    "Time recorded in the last drain's minute and the one before, which the other "
		    "figures are of.");
	print_quality(&printer, &health->totals);
	if (cost.resident_bytes) {
		print_gauge(&printer, "recorder_cpu_cores",
			    share_of(cost.cpu_ns, health->recorded_ns),
			    "Cores in use by the recorder and its helpers, outside BPF.");
		print_gauge(&printer, "recorder_resident_bytes", (double)cost.resident_bytes,
			    "The recorder's resident memory at its highest.");
	}
	if (!streq(newest->unit, UNIT_OF_TIME))
		return;
	print_cpu_use(&printer, health);
	print_services(&printer, health);
	print_findings(&printer, explanation);
}
