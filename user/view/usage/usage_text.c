/* Hosts and CPUs are laid out as in mpstat, tasks as in pidstat, and pods as in kubectl top. */
#include <math.h>

#include "view/core/counter_columns.h"
#include "view/core/messages.h"
#include "view/core/period_columns.h"
#include "view/usage/stat.h"
#include "view/usage/usage_fields.h"

#define NOTHING_SET "-"
#define ESTIMATE_MARK "*"
#define MIN_MARKED_ESTIMATE 25
#define MEBIBYTE (1024 * 1024)

struct label_column {
	enum grouping by;
	int label;
	const char *title;
};

static const struct label_column label_columns[] = {
	{ BY_CONTAINER, ID_NAMESPACE, "Namespace" },
	{ BY_CONTAINER, ID_POD, "Pod" },
	{ BY_CONTAINER, ID_CONTAINER, "Container" },
	{ BY_POD, ID_NAMESPACE, "Namespace" },
	{ BY_POD, ID_POD, "Pod" },
	{ BY_VM, ID_VM, "VM" },
};

struct usage_printer {
	const struct usage_table *usage;
	struct table table;
	struct counter_view counters;
	usage_field_vec fields;
	VEC(struct label_column) labels;
};

static bool is_of_tasks(const struct usage_table *usage)
{
	return usage->by == BY_PROCESS || usage->by == BY_THREAD;
}

static bool any_row_has(const struct usage_table *usage, int label)
{
	vec_each(row, &usage->rows)
		if (*row->labels[label])
			return true;
	return false;
}

static void add_columns(struct usage_printer *printer)
{
	const struct usage_table *usage = printer->usage;
	struct table *table = &printer->table;

	period_columns_add(&usage->periods, usage->by == BY_HOST, table);
	if (usage->by == BY_CPU || is_of_tasks(usage))
		table_add_column(table, usage->by == BY_CPU ? "CPU" : "PID", ALIGN_RIGHT);
	if (usage->by == BY_THREAD)
		table_add_column(table, "TID", ALIGN_RIGHT);
	for (size_t i = 0; i < ARRAY_SIZE(label_columns); i++) {
		if (label_columns[i].by != usage->by || !any_row_has(usage, label_columns[i].label))
			continue;
		vec_push(&printer->labels, label_columns[i]);
		table_add_column(table, label_columns[i].title, ALIGN_LEFT);
	}
	vec_each(field, &printer->fields)
		if (field->title)
			table_add_column(table, field->title, ALIGN_RIGHT);
	counter_columns_add(&printer->counters, table);
	if (is_of_tasks(usage)) {
		table_add_column(table, "Command", ALIGN_LEFT);
		table_add_column(table, "Owner", ALIGN_LEFT);
	}
	if (usage->by == BY_CGROUP)
		table_add_column(table, "Cgroup", ALIGN_LEFT);
}

static void add_figure(struct table *table, const struct usage_field *field,
		       const struct usage_row *row)
{
	static const struct {
		int decimals;
		const char *unit;
	} styles[] = { [STYLE_PERCENT] = { 2, "" },
		       [STYLE_COUNT] = { 0, "" },
		       [STYLE_SECONDS] = { 2, "s" },
		       [STYLE_MILLICORES] = { 0, "m" },
		       [STYLE_MEBIBYTES] = { 0, "Mi" } };
	double value = row->figures[field->figure];
	bool is_estimate =
		(field->figure == USAGE_CPU_PERCENT || field->figure == USAGE_MILLICORES) &&
		row->figures[USAGE_ESTIMATED_PERCENT] >= MIN_MARKED_ESTIMATE;

	if (isnan(value)) {
		table_add_cell(table, field->why_absent ? NOT_AVAILABLE : NOTHING_SET);
		if (field->why_absent)
			table_add_note(table, "n/a: %s.", field->why_absent);
		return;
	}
	table_add_cell(table, "%s%.*f%s", is_estimate ? ESTIMATE_MARK : "",
		       styles[field->style].decimals,
		       field->style == STYLE_MEBIBYTES ? value / MEBIBYTE : value,
		       styles[field->style].unit);
	if (is_estimate)
		table_add_note(table, ESTIMATE_MARK
			       " is estimated from samples. The rest is the kernel's own account.");
}

static void add_owner(struct table *table, const char *const *labels)
{
	if (*labels[ID_POD])
		table_add_cell(table, "pod %s%s%s", labels[ID_NAMESPACE],
			       *labels[ID_NAMESPACE] ? "/" : "", labels[ID_POD]);
	else if (*labels[ID_CONTAINER])
		table_add_cell(table, "container %s", labels[ID_CONTAINER]);
	else if (*labels[ID_VM])
		table_add_cell(table, "vm %s", labels[ID_VM]);
	else
		table_add_cell(table, "%s", *labels[ID_UNIT] ? labels[ID_UNIT] : NOTHING_SET);
}

static void add_row(struct usage_printer *printer, const struct usage_row *row)
{
	const struct usage_table *usage = printer->usage;
	struct table *table = &printer->table;
	const char *slash = strchrnul(row->subject, '/');

	period_cells_add(&usage->periods, usage->by == BY_HOST, row->period, table);
	if (usage->by == BY_CPU || is_of_tasks(usage))
		table_add_cell(table, "%.*s", (int)(slash - row->subject), row->subject);
	if (usage->by == BY_THREAD)
		table_add_cell(table, "%s", slash + (*slash == '/'));
	vec_each(column, &printer->labels)
		table_add_cell(table, "%s",
			       *row->labels[column->label] ? row->labels[column->label]
							   : NOTHING_SET);
	vec_each(field, &printer->fields)
		if (field->title)
			add_figure(table, field, row);
	counter_cells_add(&printer->counters, row->number, table);
	if (is_of_tasks(usage)) {
		table_add_cell(table, "%s", row->labels[LABEL_NAME]);
		add_owner(table, row->labels);
	}
	if (usage->by == BY_CGROUP)
		table_add_cell(table, "%s", row->subject);
}

void usage_print_text(const struct usage_table *usage, size_t limit, FILE *out)
{
	struct usage_printer printer = {
		usage, .counters = { &usage->counters, &usage->periods.coverage.minutes, true },
		.fields = usage_fields(usage)
	};
	size_t hidden = 0;

	printer.counters.always_has_ipc = usage->time == TIME_CPU;
	add_columns(&printer);
	vec_each(row, &usage->rows) {
		if (usage_row_is_within(usage, row, limit))
			add_row(&printer, row);
		else
			hidden++;
	}
	if (hidden)
		table_add_note(&printer.table, "%zu more rows; --limit 0 shows all.", hidden);
	if (usage->time != TIME_CPU)
		table_add_note(&printer.table, "Blocked is the sum of the four columns after it.");
	if (usage->time != TIME_CPU && !usage->with_idle)
		table_add_note(&printer.table, "%s", idle_note(usage->time));
	table_print(&printer.table, out);
	table_free(&printer.table);
	vec_free(&printer.fields);
	vec_free(&printer.labels);
}
