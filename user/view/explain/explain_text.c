#include "base/text.h"
#include "view/core/caveats.h"
#include "view/core/figures.h"
#include "view/core/shares.h"
#include "view/explain/explain.h"

#define TEXT_COLUMNS 84
#define STACKS_SHOWN 3
#define TIMES_SHOWN 30
/* A longer path is shown by this many functions at each end. */
#define PATH_ENDS_SHOWN 6

/* The label goes before the first line only. */
static void print_wrapped(const char **label, const char *text, FILE *out)
{
	for (; *text; *label = "") {
		const char *space =
			strlen(text) > TEXT_COLUMNS ? memrchr(text, ' ', TEXT_COLUMNS + 1) : NULL;
		size_t length = space ? (size_t)(space - text) : strlen(text);

		print_label(*label, out);
		fprintf(out, "%.*s\n", (int)length, text);
		text += length + !!space;
	}
}

static void print_lines(const char *label, name_vec lines, FILE *out)
{
	vec_each(line, &lines)
		print_wrapped(&label, *line, out);
	name_vec_free(&lines);
}

/* Only the last frames of a stack fit, so stacks that end alike share a line. */
static void print_stacks(const struct details *details, FILE *out)
{
	const char *label = !rule_sums_stacks(details->episode.measure) ? "ran"
			    : details->episode.rule->is_fall		? "lost"
									: "grew";
	autovec weighed_names heaviest =
		shares_rank(&details->code.ends, 0.02 * details->cores, STACKS_SHOWN);

	vec_each(end, &heaviest) {
		print_label(end == heaviest.at ? label : "", out);
		fprintf(out, "%5s  %s%s\n", figure_text(end->weight).text,
			*end->name == ';' ? "…" : "", end->name);
	}
}

static void print_path(const struct named_code *code, FILE *out)
{
	autobuf struct buf text = {};

	if (!code || code->path.len < 2)
		return;
	for (size_t i = 0; i < code->path.len; i++) {
		if (i < PATH_ENDS_SHOWN || i + PATH_ENDS_SHOWN >= code->path.len)
			buf_printf(&text, "%s%s", i ? " > " : "", code->path.at[i]);
		else if (i == PATH_ENDS_SHOWN)
			buf_add_text(&text, " > …");
	}
	print_wrapped(&(const char *){ "path" }, text.at, out);
}

static char *title_with_host(const struct explain_report *report, const struct episode *episode)
{
	autofree char *title = episode_title(episode);

	return report->has_many_hosts ? must_asprintf("%s, on %s", title, episode->host->name)
				      : must_strdup(title);
}

static void print_other_times(const struct finding *finding, FILE *out)
{
	autobuf struct buf text = {};
	size_t count = 0;

	vec_each(time, &finding->times) {
		if (time->start == finding->cause->episode.window.start || count++ >= TIMES_SHOWN)
			continue;
		buf_printf(&text, "%s%s for %s", text.len ? ", " : "", time_text(time->start).text,
			   round_duration_text(span_length(*time)).text);
	}
	if (count > TIMES_SHOWN)
		buf_printf(&text, ", and %zu more that --json lists", count - TIMES_SHOWN);
	print_wrapped(&(const char *){ "also at" }, text.at ?: "", out);
}

static void print_headline(const struct explain_report *report, const struct finding *finding,
			   FILE *out)
{
	const struct episode *episode = &finding->cause->episode;
	autofree char *title = title_with_host(report, episode), *when = span_text(episode->window),
		      *size = finding_size_text(finding);
	autofree char *whole_size =
		must_asprintf("%s; %s at its worst", size, figure_text(episode->peak).text);
	const char *label = "also then";

	fprintf(out, "%zu. %s\n", finding - report->explanation->findings.at + 1, title);
	print_label("when", out);
	fprintf(out, "%s, for %s%s\n", when, round_duration_text(span_length(episode->window)).text,
		finding->is_ongoing ? "; it still goes on" : "");
	print_other_times(finding, out);
	print_wrapped(&(const char *){ "size" }, whole_size, out);
	vec_each(each, &finding->circumstances.list) {
		autofree char *text = circumstance_text(each);
		autofree char *line = must_asprintf(
			"at %s %s", strchr(time_text(each->time).text, ' ') + 1, text);

		print_wrapped(&label, line, out);
	}
}

/* These first lines are the whole answer for most readers. */
static void print_summaries(const struct explain_report *report, FILE *out)
{
	const finding_vec *findings = &report->explanation->findings;

	vec_each(finding, findings) {
		const struct episode *worst = &finding->cause->episode;
		struct time_span time =
			finding->is_ongoing ? vec_last(&finding->times) : worst->window;
		autofree char *summary = finding_summary(finding);

		fprintf(out, "[%zu] %s%s, for %s", finding - findings->at + 1,
			finding->is_ongoing ? "NOW, since " : "", time_text(time.start).text,
			round_duration_text(span_length(time)).text);
		if (finding->times.len > 1)
			fprintf(out, " (%zu times)", finding->times.len);
		if (report->has_many_hosts)
			fprintf(out, ", on %s", worst->host->name);
		fprintf(out, "  %s\n", summary);
	}
	if (findings->len)
		fputc('\n', out);
}

static void print_culprits(const struct details *details, FILE *out)
{
	struct attribution attribution = details->attribution;

	if (details->times.grain) {
		shares_print_line("process", &attribution.programs, details->cores, out);
		attribution.programs = (struct shares){};
	}
	attribution_print_lines(&attribution, details->cores, out);
}

static void print_finding(const struct explain_report *report, const struct finding *finding,
			  FILE *out)
{
	const struct details *details = finding->cause;
	const struct rule *rule = details->episode.rule;
	autofree char *command = finding_command(report, finding),
		      *behind = behind_text(&finding->behind);

	print_headline(report, finding, out);
	print_culprits(details, out);
	print_wrapped(&(const char *){ "function" }, finding_function(finding), out);
	print_path(finding_asking_code(finding), out);
	print_wrapped(&(const char *){ "thread" }, finding_thread(finding) ?: "", out);
	print_wrapped(&(const char *){ "behind" }, behind ?: "", out);
	/* The work of user code is told by its function and its stacks. */
	if (!rule_follows_service(details->episode.measure) || rule->kernel_functions ||
	    rule->mode == MODE_KERNEL) {
		shares_print_line("through", &details->code.entries, details->cores, out);
		if (!rule->is_for_each_function)
			shares_print_line("user code", &details->code.user_code, details->cores,
					  out);
	}
	print_stacks(details, out);
	print_lines("measured", finding_measured(finding), out);
	print_lines("inferred", finding_inferred(finding), out);
	print_wrapped(&(const char *){ "usual fix" }, rule->advice ?: "", out);
	print_label("look", out);
	fprintf(out, "%s\n\n", command);
}

static void print_steady(const struct explain_report *report, FILE *out)
{
	vec_each(each, &report->explanation->always_high) {
		const struct episode *signal = &each->episode;
		autofree char *title = title_with_host(report, signal);

		if (each->days < each->of_days)
			fprintf(out, "# Steady on %u of %u days", each->days, each->of_days);
		else
			fputs("# Steady all along", out);
		fprintf(out, ", so not listed: %s, at %s %s.\n", title,
			figure_text(signal->usual).text, rule_unit(signal->rule));
	}
	if (report->explanation->swings)
		fprintf(out,
			"# Common on full CPUs, so not listed: %zu short wait%s for a CPU. See "
			"--time wait.\n",
			report->explanation->swings, plural(report->explanation->swings));
}

static void print_routine(const struct explain_report *report, FILE *out)
{
	vec_each(each, &report->explanation->routine) {
		const struct episode *job = &each->episode;
		autofree char *title = title_with_host(report, job);

		fprintf(out, "# Routine, so not listed: %s, for %s every %s.\n", title,
			round_duration_text(span_length(job->window)).text,
			round_duration_text(job->period).text);
	}
}

static void print_no_finding(const struct explain_report *report, FILE *out)
{
	const struct explanation *explanation = report->explanation;
	autofree char *when = span_text(explanation->asked), *checked = checked_text(explanation);

	if (report->outliers->list.len)
		fputs("# No host has an episode of its own.\n", out);
	else if (explanation_is_saturated(explanation))
		fprintf(out,
			"The CPUs were saturated, and nothing else stands out from %s.\n"
			"# `flamelog timeline --by service` shows what filled them.\n",
			when);
	else
		fprintf(out, "Nothing stands out from %s.\n", when);
	fprintf(out, "# Checked: %s.\n", checked);
}

static void print_usual(const struct explain_report *report, FILE *out)
{
	const left_out_vec *usual = &report->explanation->usual;

	for (size_t i = 0; i < MIN(usual->len, USUAL_NAMED); i++) {
		const struct left_out *each = &usual->at[i];
		const struct episode *episode = &each->episode;
		autofree char *title = title_with_host(report, episode);

		fprintf(out, "# As usual, so not listed: %s", title);
		if (each->program)
			fprintf(out, ", by %s", each->program);
		fprintf(out, ", at %s for %s, as on %u of %u other days",
			time_text(episode->window.start).text,
			round_duration_text(span_length(episode->window)).text, each->days,
			each->of_days);
		if (episode->other_times)
			fprintf(out, "; and %zu other time%s", episode->other_times,
				plural(episode->other_times));
		fputs(".\n", out);
	}
	if (usual->len > USUAL_NAMED)
		fprintf(out, "# %zu more as usual; --json lists them.\n", usual->len - USUAL_NAMED);
}

static void print_outliers(const struct explain_report *report, FILE *out)
{
	const struct outliers *outliers = report->outliers;

	if (!outliers->list.len)
		fprintf(out, "None of the %u hosts stands out.\n\n", dict_count(&outliers->hosts));
	else
		fprintf(out, "%zu of %u hosts stand%s out.\n\n", outliers->list.len,
			dict_count(&outliers->hosts), outliers->list.len == 1 ? "s" : "");
	for (size_t i = 0; i < report->outlier_count; i++) {
		const struct outlier *outlier = &outliers->list.at[i];
		autofree char *command = outlier_command(report, outlier),
			      *when = span_text(outlier->window);

		fprintf(out, "%s: %s time is %.0f%% of its CPUs, against %.0f%% %s\n",
			outlier->host, outlier->measure, outlier->percent, outlier->usual,
			span_length(outlier->window) ? "usually" : "on the median host");
		if (span_length(outlier->window))
			print_wrapped(&(const char *){ "when" }, when, out);
		print_label("look", out);
		fprintf(out, "%s\n\n", command);
	}
}

void explain_print_text(const struct explain_report *report, FILE *out)
{
	const struct explanation *explanation = report->explanation;

	print_summaries(report, out);
	if (dict_count(&report->outliers->hosts) > 1)
		print_outliers(report, out);
	vec_each(finding, &explanation->findings)
		print_finding(report, finding, out);
	if (report->hosts_scanned < dict_count(&report->outliers->hosts))
		fprintf(out,
			"# Causes were looked for on %zu of the hosts. For others, select fewer "
			"hosts or less time.\n",
			report->hosts_scanned);
	else if (!explanation->findings.len)
		print_no_finding(report, out);
	if (explanation->unlisted)
		fprintf(out, "# At least %zu more; a higher --limit shows them.\n",
			explanation->unlisted);
	if (explanation->unread)
		fprintf(out,
			"# Not looked into: %zu weaker episode%s. Raise --limit, or select less "
			"time.\n",
			explanation->unread, plural(explanation->unread));
	print_usual(report, out);
	print_steady(report, out);
	print_routine(report, out);
	if (explanation->survey.own_ns >= SECOND)
		fprintf(out, "# flamelog's own %s is left out.\n",
			weight_text(explanation->survey.own_ns, WEIGHT_CPU).text);
}
