/* The archive's rows as CSV (RFC 4180), with one column for each counter that was recorded. */
#include "base/clock.h"
#include "exchange/export/format.h"

struct csv_printer {
	const struct dict *counter_names;
	FILE *out;
};

static const enum identity_field owner_columns[] = { ID_UNIT, ID_NAMESPACE, ID_WORKLOAD,
						     ID_POD,  ID_CONTAINER, ID_VM };

/* Prints a comma and a field. An apostrophe stops a spreadsheet from running it as a formula. */
static void print_text(const char *text, FILE *out)
{
	bool is_formula = *text && strchr("=+-@", text[strspn(text, " ")]);

	fputc(',', out);
	if (!is_formula && !strpbrk(text, ",\";")) {
		fputs(text, out);
		return;
	}
	fputs(is_formula ? "\"'" : "\"", out);
	for (; *text; text++) {
		if (*text == '"')
			fputc_unlocked('"', out);
		fputc_unlocked(*text, out);
	}
	fputc('"', out);
}

/* `places` has each counter column's index in the row's counters plus one, or 0 if it has none. */
static void print_row(const struct csv_printer *printer, const struct row_filter *filter,
		      const struct selected_row *selected, const u32_vec *places)
{
	const struct profile *profile = filter->profile;
	const struct row *row = selected->row;
	const struct task *task = profile_task(profile, row->task);
	struct cgroup_owner owner = owners_find_of_task(&filter->owners, profile, task);
	int64_t time = row_filter_slice(filter, row).start;
	autobuf struct buf stack = {};
	FILE *out = printer->out;

	fprintf(out, "%s.%03ldZ,%g", utc_text(time, "%FT%T").text, time % SECOND / MILLISECOND,
		(double)filter->metadata->slice_ns / SECOND);
	print_text(filter->metadata->host, out);
	fprintf(out, ",%u,%u,%u", row->cpu, task->pid, task->tid);
	print_text(profile_frame_text(profile, profile_stack(profile, row->stack).frames[0]), out);
	print_text(profile_string(profile, task->cgroup), out);
	for (size_t i = 0; i < ARRAY_SIZE(owner_columns); i++)
		print_text(owner.of[owner_columns[i]] ?: "", out);
	fprintf(out, ",%lu,%lu,%d", selected->amount.samples, selected->amount.weight, row->mixed);
	vec_each(place, places) {
		fputc(',', out);
		if (*place)
			fprintf(out, "%lu", profile_counters(profile, row)[*place - 1]);
	}
	profile_fold_stack(profile, row->stack, &stack);
	print_text(stack.at, out);
	fputs("\r\n", out);
}

static int compare_times(const void *a, const void *b, void *context)
{
	return COMPARE(((const struct selected_row *)a)->row->slice,
		       ((const struct selected_row *)b)->row->slice);
}

static void print_selected_rows(void *context, const struct row_filter *filter, selected_rows *rows)
{
	const struct csv_printer *printer = context;
	const struct metadata *metadata = filter->metadata;
	autovec u32_vec places = {};

	for (uint32_t column = 0; column < dict_count(printer->counter_names); column++) {
		vec_push(&places, 0);
		vec_each(counter, &metadata->counters)
			if (!strcmp(counter->name, dict_key(printer->counter_names, column)))
				vec_last(&places) = 1 + counter - metadata->counters.at;
	}
	vec_sort(rows, compare_times, NULL);
	vec_each(selected, rows)
		print_row(printer, filter, selected, &places);
}

static void print_header(const struct dict *counter_names, FILE *out)
{
	fputs("time,seconds,host,cpu,pid,tid,comm,cgroup", out);
	for (size_t i = 0; i < ARRAY_SIZE(owner_columns); i++)
		print_text(identity_field_name(owner_columns[i]), out);
	fputs(",samples,weight,mixed", out);
	for (uint32_t column = 0; column < dict_count(counter_names); column++)
		print_text(dict_key(counter_names, column), out);
	fputs(",stack\r\n", out);
}

/* The first pass gave the columns. The rows may be too many to hold, so a second prints them. */
static int write_csv(const struct export_input *input, FILE *out)
{
	struct csv_printer printer = { &input->totals->counter_names, out };
	const struct row_observer observer = { print_selected_rows,
					       &printer,
					       { .group_by = ALL_DIMENSIONS,
						 .vitals = OWNER_VITALS },
					       .needs_owners = true };
	CLEANUP(totals_free) struct totals again;

	print_header(printer.counter_names, out);
	return totals_compute(
		&(struct totals_request){ input->selection, input->weight, .observer = &observer },
		&again);
}

const struct export_format csv_format = {
	.name = "csv",
	.title = "CSV",
	.extensions = { ".csv" },
	.write = write_csv,
};
