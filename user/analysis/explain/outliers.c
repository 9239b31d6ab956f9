#include "analysis/explain/outliers.h"

#include <math.h>

#include "model/work.h"

#define STEAL WORK_KIND_COUNT
#define MEASURE_COUNT (STEAL + 1)
/* This limits hosts times periods, and with that the size of the source's answer. */
#define MAX_CELLS 500000
/* A scan fetches every second's stacks from ClickHouse. This many take about half a minute. */
#define MAX_SCANNED_SAMPLES 20000000
#define LEAST_HOSTS 3
#define LEAST_PERIODS 5
#define LEAST_PERCENT 2
#define LEAST_RISE 0.5
#define LEAST_SIGMAS 5
#define SIGMAS_A_DEVIATION 1.4826

struct cell {
	double ns[MEASURE_COUNT];
	int64_t recorded_ns;
};

struct host_cells {
	double cpus, sample_ns;
	uint64_t samples;
	VEC(struct cell) cells;
	struct steal_sums steal;
};

struct grid {
	struct dict *names;
	int64_t start, period;
	VEC(struct host_cells) hosts;
	u32_vec verdicts;
};

typedef VEC(double) figures;

static void free_grid(struct grid *grid)
{
	vec_each(host, &grid->hosts) {
		vec_free(&host->cells);
		vec_free(&host->steal.buckets);
	}
	vec_free(&grid->hosts);
	vec_free(&grid->verdicts);
}

static struct cell *cell_at(const struct grid *grid, struct host_cells *host, int64_t time)
{
	return vec_grow_to(&host->cells, MAX(time - grid->start, 0) / grid->period);
}

static void add_recorded(const struct grid *grid, struct host_cells *host, struct time_span span)
{
	while (span_length(span)) {
		int64_t length = MIN(span_length(span), grid->period - span.start % grid->period);

		cell_at(grid, host, span.start)->recorded_ns += length;
		span.start += length;
	}
}

static void add_to_grid(void *context, const struct row_filter *filter, selected_rows *rows)
{
	struct grid *grid = context;
	const struct metadata *metadata = filter->metadata;
	struct host_cells *host =
		vec_grow_to(&grid->hosts, dict_add_text(grid->names, metadata->host));

	host->cpus = fmax(json_number_value(json_object_get(metadata->facts, "cpus")), 1);
	host->sample_ns = fmax(host->sample_ns, (double)metadata->period);
	host->steal.start = grid->start;
	host->steal.interval = grid->period;
	vec_each(span, &metadata->spans)
		add_recorded(grid, host, span_overlap(*span, filter->selection->span));
	steal_sums_add(&host->steal, &filter->profile->vitals, filter->selection);
	vec_each(selected, rows) {
		enum work_kind work =
			work_of_stack(filter->profile, selected->row->stack, &grid->verdicts);

		cell_at(grid, host, row_filter_slice(filter, selected->row).start)->ns[work] +=
			(double)selected->amount.weight;
		host->samples += selected->amount.samples;
	}
}

static int fill_grid(struct grid *grid, const struct totals_request *request, struct time_span span,
		     struct totals *totals)
{
	struct selection selection = *request->selection;
	struct aggregation aggregation = { grid->period, DIM_HOST,
					   grid->period == ANY_TIME ? COARSE_STACKS : STACK_WORK,
					   STEAL_VITAL };

	selection.span = span;
	grid->start = span.start - span.start % grid->period;

	int error = totals_compute(
		&(struct totals_request){ &selection, WEIGHT_CPU,
					  .show_progress = request->show_progress,
					  .observer = &(struct row_observer){ add_to_grid, grid,
									      aggregation, true } },
		totals);

	vec_each(host, &grid->hosts)
		for (size_t i = 0; i < MIN(host->steal.buckets.len, host->cells.len); i++)
			host->cells.at[i].ns[STEAL] = (double)host->steal.buckets.at[i].stolen_ns;
	return error;
}

static double percent_of(const struct host_cells *host, const struct cell *cell, int measure)
{
	return 100 * cell->ns[measure] / ((double)cell->recorded_ns * host->cpus);
}

static int compare_figures(const void *a, const void *b, void *context)
{
	return COMPARE(*(const double *)a, *(const double *)b);
}

static double median_of(figures *values)
{
	vec_sort(values, compare_figures, NULL);
	return values->len ? values->at[(values->len - 1) / 2] : 0;
}

struct norm {
	double median, sigma;
};

/* Returns the median and a robust standard deviation. It overwrites the values. */
static struct norm norm_of(figures *values)
{
	double median = median_of(values);

	vec_each(value, values)
		*value = fabs(*value - median);
	return (struct norm){ median, SIGMAS_A_DEVIATION * median_of(values) };
}

static double excess_of(const struct outlier *outlier)
{
	return outlier->percent - outlier->usual;
}

/* Keeps the host's largest excess that neither the usual spread nor sampling noise explains. */
static void consider(struct outlier *best, const struct host_cells *host, const struct cell *cell,
		     int measure, struct norm norm, struct time_span window)
{
	struct outlier candidate = { .measure = measure == STEAL ? "steal" : work_names[measure],
				     .percent = percent_of(host, cell, measure),
				     .usual = norm.median,
				     .window = window };
	double noise =
		candidate.percent / sqrt(fmax(cell->ns[measure] / fmax(host->sample_ns, 1), 1));
	double least = fmax(fmax(LEAST_PERCENT, LEAST_RISE * norm.median),
			    LEAST_SIGMAS * fmax(norm.sigma, noise));

	if (excess_of(&candidate) > fmax(least, excess_of(best)))
		*best = candidate;
}

static bool was_recorded(const struct host_cells *host)
{
	return host->cells.len && host->cells.at->recorded_ns;
}

static void compare_with_peers(const struct grid *grid, int measure, struct outliers *outliers)
{
	autovec figures values = {};

	vec_each(host, &grid->hosts)
		if (was_recorded(host))
			vec_push(&values, percent_of(host, host->cells.at, measure));

	struct norm norm = norm_of(&values);

	vec_each(host, &grid->hosts)
		if (was_recorded(host) && values.len >= LEAST_HOSTS)
			consider(vec_grow_to(&outliers->list, host - grid->hosts.at), host,
				 host->cells.at, measure, norm, (struct time_span){});
}

static void compare_with_past(const struct grid *grid, const struct host_cells *host, int measure,
			      struct time_span asked, struct outlier *best)
{
	autovec figures values = {};

	vec_each(cell, &host->cells)
		if (cell->recorded_ns >= grid->period / 2)
			vec_push(&values, percent_of(host, cell, measure));

	struct norm norm = norm_of(&values);

	vec_each(cell, &host->cells) {
		int64_t start = grid->start + (cell - host->cells.at) * grid->period;
		struct time_span window = { start, start + grid->period };

		if (values.len >= LEAST_PERIODS && cell->recorded_ns >= grid->period / 2 &&
		    span_length(span_overlap(window, asked)))
			consider(best, host, cell, measure, norm, window);
	}
}

static int64_t choose_period(struct time_span span, size_t hosts)
{
	static const int64_t periods[] = { MINUTE, 10 * MINUTE, HOUR };

	for (size_t i = 0; i < ARRAY_SIZE(periods); i++)
		if (span_length(span) / periods[i] * (int64_t)hosts <= MAX_CELLS)
			return periods[i];
	return DAY;
}

static int compare_outliers(const void *a, const void *b, void *context)
{
	const struct outlier *left = a, *right = b;

	return COMPARE(excess_of(right), excess_of(left)) ?: strverscmp(left->host, right->host);
}

int outliers_compute(const struct totals_request *request, struct time_span asked,
		     struct outliers *outliers)
{
	struct time_span scanned = request->selection->span;
	CLEANUP(free_grid)
	struct grid peers = { &outliers->hosts, .period = ANY_TIME }, past = { &outliers->hosts };
	CLEANUP(totals_free) struct totals of_past = {};
	size_t kept = 0;

	*outliers = (struct outliers){};

	int error = fill_grid(&peers, request, span_overlap(asked, scanned), &outliers->totals);

	if (error)
		return error;
	past.period = choose_period(scanned, peers.hosts.len);
	error = fill_grid(&past, request, scanned, &of_past);
	if (error)
		return error;
	outliers->samples = of_past.all.samples;
	for (int measure = 0; measure < MEASURE_COUNT; measure++)
		compare_with_peers(&peers, measure, outliers);
	vec_each(host, &past.hosts) {
		size_t number = host - past.hosts.at;
		struct outlier *best = vec_grow_to(&outliers->list, number);

		for (int measure = 0; measure < MEASURE_COUNT; measure++)
			compare_with_past(&past, host, measure, asked, best);
		best->host = dict_key(&outliers->hosts, number);
		best->samples = host->samples;
	}
	vec_each(outlier, &outliers->list)
		if (outlier->measure && outlier->host)
			outliers->list.at[kept++] = *outlier;
	outliers->list.len = kept;
	vec_sort(&outliers->list, compare_outliers, NULL);
	return 0;
}

void outliers_free(struct outliers *outliers)
{
	totals_free(&outliers->totals);
	dict_free(&outliers->hosts);
	vec_free(&outliers->list);
}

bool outliers_can_scan_all(const struct outliers *outliers)
{
	return dict_count(&outliers->hosts) < 2 || outliers->samples <= MAX_SCANNED_SAMPLES;
}

void outliers_choose_hosts(const struct outliers *outliers, size_t limit, string_vec *hosts)
{
	uint64_t room = MAX_SCANNED_SAMPLES;

	hosts->len = 0;
	vec_each(outlier, &outliers->list) {
		if (outlier->samples > room || hosts->len == limit)
			break;
		room -= outlier->samples;
		vec_push(hosts, outlier->host);
	}
}
