#include "top/page.h"

#include <math.h>

#include "analysis/stacks/call_tree.h"
#include "analysis/stacks/ranking.h"
#include "analysis/usage/usage.h"
#include "base/text.h"
#include "view/annotate/listing.h"
#include "view/core/caveats.h"
#include "view/core/figures.h"
#include "view/core/messages.h"

#define MAX_LINES 2000
#define MIN_CALLER_SHARE 0.002
#define REASON_WIDTH 19
#define DSO_WIDTH 16
#define WAIT_HEADINGS "    %run  %queue  %throt %unintr %asleep   %idle"
#define NO_SAMPLES "No samples in this window."

void page_free(struct page *page)
{
	vec_each(line, &page->lines) {
		free(line->text);
		free(line->pod);
		free(line->function);
	}
	vec_free(&page->lines);
	free(page->facts);
	free(page->heading);
	free(page->notice);
	*page = (struct page){};
}

/* Returns a row's IPC cell, which is empty if the recording has no IPC. */
static struct short_text ipc_text(const struct counter_sums *sums, uint32_t number)
{
	const struct counter_column *column = counter_sums_ipc(sums);
	struct counter_figure ipc =
		column ? counter_figure(column, number) : (struct counter_figure){};
	struct short_text out = {};

	if (column && isnan(ipc.value))
		snprintf(out.text, sizeof(out.text), "   n/a");
	else if (column)
		snprintf(out.text, sizeof(out.text), " %c%4.2f", ipc.is_mixed ? '~' : ' ',
			 fmin(ipc.value, 9.99));
	return out;
}

static const char *ipc_heading(const struct counter_sums *sums)
{
	return counter_sums_ipc(sums) ? "   IPC" : "";
}

static void list_functions(const struct totals *totals, struct page *page)
{
	CLEANUP(ranking_free) struct ranking ranking;
	struct rank_keys keys = rank_keys_for(totals->time);
	int reason_width = rank_keys_have(&keys, RANK_BY_REASON) ? REASON_WIDTH : 0;

	ranking_compute(totals, &keys, false, &ranking);
	page->heading =
		must_asprintf("   Self   Total%s%*.*s %*s  Symbol", ipc_heading(&ranking.counters),
			      reason_width, reason_width, "Reason", DSO_WIDTH, "Shared object");
	for (size_t i = 0; i < MIN(ranking.rows.len, MAX_LINES); i++) {
		const struct ranked *row = &ranking.rows.at[i];
		autofree char *dso = text_fit_end(row->dso, DSO_WIDTH);

		vec_push(&page->lines,
			 (struct page_line){
				 must_asprintf(
					 "%6.2f%% %6.2f%%%s%*.*s %s  %s",
					 100 * share_of(row->self.weight, totals->all.weight),
					 100 * share_of(row->total.weight, totals->all.weight),
					 ipc_text(&ranking.counters, row->number).text,
					 reason_width, reason_width, reason_text(row->reason).text,
					 dso, kind_tag(row->kind)),
				 .function = function_id_text(row->kind, row->dso, row->symbol) });
	}
}

static void list_callers(const struct totals *totals, const char *function, struct page *page)
{
	CLEANUP(call_tree_free) struct call_tree tree;

	call_tree_compute(totals,
			  &(struct tree_request){ function, true, .min_share = MIN_CALLER_SHARE,
						  .max_rows = MAX_LINES },
			  &tree);
	page->heading =
		must_asprintf("  Total Samples%s  Called from", ipc_heading(&tree.counters));
	call_tree_each(row, &tree)
		vec_push(
			&page->lines,
			(struct page_line){
				must_asprintf("%6.2f%% %7lu%s  %*s%s",
					      100 * share_of(row->total.weight, totals->all.weight),
					      row->total.samples,
					      ipc_text(&tree.counters, row->number).text,
					      (int)row->depth, "", kind_tag(row->kind)),
				.function = function_id_text(row->kind, row->dso, row->name) });
}

/* Reuses the text of `annotate`, whose first line is a title and whose second is the heading. */
static void list_instructions(struct hot_code *code, const struct totals *totals, struct page *page)
{
	CLEANUP(listing_free) struct listing listing = {};
	autofree char *text = NULL;
	double most = 0;
	size_t size;

	if (!hot_code_finish(code, totals)) {
		page->notice = must_strdup("No sample landed in this function itself.");
		return;
	}
	listing_compute(code, NULL, &listing);

	FILE *out = listing.problem ? NULL : open_memstream(&text, &size);

	if (!out) {
		SWAP(page->notice, listing.problem);
		return;
	}
	listing_print_text(code, &listing, out);
	fclose(out);

	char *rest = text;

	strsep(&rest, "\n");
	page->heading = must_strdup(strsep(&rest, "\n"));
	for (char *line, *after; (line = strsep(&rest, "\n")) && *line;) {
		double share = strtod(line, &after);

		if (*after == '%' && share > most) {
			most = share;
			page->first_of_interest = page->lines.len;
		}
		vec_push(&page->lines, (struct page_line){ must_strdup(line) });
	}
}

/* An unreadable file replaces any other notice, since it may be the reason for that one. */
static void notice_problem(const struct coverage *coverage, struct page *page)
{
	CLEANUP(name_vec_free) name_vec caveats = caveats_of_source(coverage);

	if (coverage->source.problems.len && caveats.len)
		SWAP(page->notice, caveats.at[0]);
}

static int compute_from_samples(const struct selection *selection, const char *weight,
				const struct page_request *request, struct page *page)
{
	CLEANUP(totals_free) struct totals totals;
	CLEANUP(hot_code_free) struct hot_code code;

	hot_code_init(&code, request->function);

	int error = totals_compute(
		&(struct totals_request){
			selection, weight, .with_counters = true,
			.observer = request->kind == PAGE_INSTRUCTIONS ? &code.observer : NULL },
		&totals);

	if (error)
		return error;
	weight = weight ?: totals_own_weight(&totals);

	CLEANUP(name_vec_free) name_vec caveats = caveats_list(&totals, weight);
	struct rate_unit unit = rate_unit_of(weight);
	int64_t recorded = coverage_time_in(&totals.coverage, selection->span);

	page->facts = must_asprintf(
		"%lu samples, %s %s", totals.all.samples,
		figure_text(share_of(totals.all.weight, recorded) * unit.per_nanoseconds).text,
		unit.name);
	if (why_no_such_time(&totals))
		page->notice = must_strdup(why_no_such_time(&totals));
	else if (!totals.all.samples)
		page->notice = must_strdup(recorded ? NO_SAMPLES : "This time was not recorded.");
	else if (request->kind == PAGE_FUNCTIONS)
		list_functions(&totals, page);
	else if (request->kind == PAGE_CALLERS)
		list_callers(&totals, request->function, page);
	else
		list_instructions(&code, &totals, page);
	if (!page->notice && (!page->lines.len || caveats.len))
		page->notice = must_strdup(page->lines.len ? caveats.at[0] : NO_SAMPLES);
	notice_problem(&totals.coverage, page);
	return 0;
}

static struct short_text cell(double value, double unit, int decimals, const char *suffix)
{
	struct short_text out = { "-" };

	if (!isnan(value))
		snprintf(out.text, sizeof(out.text), "%.*f%s", decimals, value / unit, suffix);
	return out;
}

/* A figure is the share of one thread's time, so many threads can pass 100%. */
static char *wait_cells(const struct usage_table *table, const struct usage_row *row)
{
	double percent = (double)row->period->recorded_ns / SECOND / 100;
	struct buf cells = {};

	for (int figure = USAGE_RUNNING; figure < USAGE_BLOCKED; figure++) {
		bool is_read = table->time == TIME_WALL ||
			       (figure != USAGE_RUNNING &&
				(table->with_idle || figure + 1 < USAGE_BLOCKED));

		buf_printf(&cells, " %7s",
			   cell(is_read ? row->figures[figure] : NAN, percent, 1, "").text);
	}
	return cells.at;
}

static struct page_line task_line(const struct usage_table *table, const struct usage_row *row)
{
	const double *figures = row->figures;
	const char *owner = *row->labels[ID_POD] ? row->labels[ID_POD] : row->labels[ID_UNIT];
	char *slash;
	struct page_line line = { .pid = strtoul(row->subject, &slash, 10) };

	line.tid = *slash ? strtoul(slash + 1, NULL, 10) : 0;
	if (table->time != TIME_CPU) {
		autofree char *cells = wait_cells(table, row);

		line.text = must_asprintf("%7u%s  %-15s %s", line.tid ?: line.pid, cells,
					  row->labels[LABEL_NAME], owner);
		return line;
	}
	line.text = must_asprintf("%7u %6s %6s %6s %6s %7s%s  %-15s %s", line.tid ?: line.pid,
				  cell(figures[USAGE_CPU_PERCENT], 1, 1, "").text,
				  cell(figures[VITAL_CPU_USR], 1, 1, "").text,
				  cell(figures[VITAL_CPU_SYS], 1, 1, "").text,
				  cell(figures[USAGE_WAIT_PERCENT], 1, 1, "").text,
				  cell(figures[USAGE_MEMORY], 1 << 20, 0, "Mi").text,
				  ipc_text(&table->counters, row->number).text,
				  row->labels[LABEL_NAME], owner);
	return line;
}

static struct page_line pod_line(const struct usage_table *table, const struct usage_row *row)
{
	const double *figures = row->figures;
	autofree char *cells = table->time == TIME_CPU ? NULL : wait_cells(table, row);

	if (cells)
		return (struct page_line){ must_asprintf("%s  %s/%s", cells,
							 row->labels[ID_NAMESPACE],
							 row->labels[ID_POD]),
					   .pod = must_strdup(row->labels[ID_POD_UID]) };
	return (struct page_line){ must_asprintf(
					   "%7s %7s %6s %8s%s  %s/%s",
					   cell(figures[USAGE_MILLICORES], 1, 0, "m").text,
					   cell(figures[USAGE_LIMIT] ?: NAN, 1, 0, "m").text,
					   cell(figures[USAGE_THROTTLED_PERCENT], 1, 1, "").text,
					   cell(figures[USAGE_MEMORY], 1 << 20, 0, "Mi").text,
					   ipc_text(&table->counters, row->number).text,
					   row->labels[ID_NAMESPACE], row->labels[ID_POD]),
				   .pod = must_strdup(row->labels[ID_POD_UID]) };
}

static char *usage_heading(const struct usage_table *table)
{
	const char *id = table->by == BY_THREAD ? "TID" : "PID",
		   *ipc = ipc_heading(&table->counters);

	if (table->time != TIME_CPU)
		return table->by == BY_POD ? must_strdup(WAIT_HEADINGS "  Pod")
					   : must_asprintf("    %s%s  Command         Owner", id,
							   WAIT_HEADINGS);
	if (table->by == BY_POD)
		return must_asprintf("    CPU   Limit %%throt   Memory%s  Pod", ipc);
	return must_asprintf(
		"    %s   %%CPU   %%usr   %%sys  %%wait     RSS%s  Command         Owner", id, ipc);
}

static int compute_from_usage(const struct selection *selection, enum page_kind kind,
			      struct page *page)
{
	enum grouping by = kind == PAGE_PODS	  ? BY_POD
			   : kind == PAGE_THREADS ? BY_THREAD
						  : BY_PROCESS;
	CLEANUP(usage_free) struct usage_table table;

	int error = usage_compute(&(struct table_request){ selection, by }, &table);

	if (error)
		return error;
	page->facts = must_asprintf("%zu in all", table.rows.len);
	page->heading = usage_heading(&table);
	for (size_t i = 0; i < MIN(table.rows.len, MAX_LINES); i++)
		vec_push(&page->lines,
			 (by == BY_POD ? pod_line : task_line)(&table, &table.rows.at[i]));
	if (!table.rows.len)
		page->notice =
			must_asprintf("No %s was recorded in this window.", grouping_names[by]);
	notice_problem(&table.periods.coverage, page);
	return 0;
}

int page_compute(const struct selection *selection, const char *weight,
		 const struct page_request *request, struct page *page)
{
	struct selection narrowed = *selection;
	uint32_t pid = request->pid, tid = request->tid;
	const char *pod = request->pod;

	*page = (struct page){};
	if (pid)
		narrowed.pids = (u32_vec){ &pid, 1 };
	if (tid)
		narrowed.tids = (u32_vec){ &tid, 1 };
	if (*pod)
		narrowed.owners[ID_POD_UID] = (string_vec){ &pod, 1 };
	if (request->kind >= PAGE_PROCESSES && request->kind <= PAGE_PODS)
		return compute_from_usage(&narrowed, request->kind, page);
	return compute_from_samples(&narrowed, weight, request, page);
}
