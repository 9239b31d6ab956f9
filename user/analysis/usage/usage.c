#include "analysis/usage/usage.h"

#include <math.h>

#include "analysis/usage/usage_sums.h"
#include "base/clock.h"
#include "base/text.h"

#define MILLICORES_PER_CPU 1000

static bool wants_file(const void *context, const struct metadata *metadata)
{
	const struct selection *selection =
		((const struct usage_gatherer *)context)->request->selection;

	if (selection->time == TIME_CPU)
		return metadata_is_primary(metadata);
	return selection_means_waits(selection, metadata) ||
	       (selection->time == TIME_WALL && metadata_is_primary(metadata) &&
		streq(metadata->unit, UNIT_OF_TIME));
}

static void add_to_usage_table(void *context, const struct metadata *metadata)
{
	struct usage_gatherer *gatherer = context;
	const struct table_request *request = gatherer->request;
	struct usage_table *table = gatherer->table;

	if (table->periods.has_too_many_rows)
		return;
	periods_enter(&table->periods, request->selection, metadata);
	if (table->time == TIME_CPU || streq(metadata->event, WAIT_EVENT))
		periods_count_time(&table->periods, request->selection, metadata);
	if (table->has_samples && metadata->grain_ns && request->interval % metadata->grain_ns)
		table->periods.unfit_slice = MAX(table->periods.unfit_slice, metadata->grain_ns);
	row_filter_enter(&gatherer->filter, metadata);
	if (table->time == TIME_CPU) {
		counter_sums_enter(&table->counters, metadata, true, false);
		usage_sift_samples(gatherer);
		usage_add_points(gatherer);
	}
	usage_add_samples(gatherer);
	table->is_wider_than_scope |= table->time == TIME_CPU && *metadata->scope &&
				      !streq(metadata->scope, WHOLE_HOST_SCOPE) &&
				      (request->by <= BY_CPU || request->by >= BY_CGROUP) &&
				      !usage_is_of_some_samples(request);

	vec_each(subject, &gatherer->subjects)
		vec_free(&subject->watched);
	vec_free(&gatherer->subjects);
	dict_free(&gatherer->subject_names);
}

static double percent(uint64_t part, uint64_t whole)
{
	return whole ? 100 * (double)part / (double)whole : NAN;
}

static uint64_t sum_of_states(const uint64_t *times)
{
	uint64_t sum = 0;

	for (int state = 0; state < CPU_STATE_COUNT; state++)
		sum += times[state];
	return sum;
}

static bool is_known_from_samples(int state)
{
	return state == VITAL_CPU_USR || state == VITAL_CPU_SYS || state == VITAL_CPU_GUEST;
}

/* As in mpstat, the shares are of all the time that the kernel has accounted for. */
static void figure_cpus(const struct usage_sum *sum, bool is_of_samples, double *figures)
{
	uint64_t all = sum_of_states(sum->accounted_ns);
	uint64_t idle = sum->accounted_ns[VITAL_CPU_IDLE] + sum->accounted_ns[VITAL_CPU_IOWAIT];
	uint64_t busy = is_of_samples ? sum_of_states(sum->sampled_ns)
				      : all - idle - sum->accounted_ns[VITAL_CPU_STEAL];

	for (int state = 0; state < CPU_STATE_COUNT; state++)
		if (!is_of_samples || is_known_from_samples(state))
			figures[state] = percent(
				(is_of_samples ? sum->sampled_ns : sum->accounted_ns)[state], all);
	figures[USAGE_CPU_PERCENT] = percent(busy, all);
	figures[USAGE_CPU_SECONDS] = (double)busy / SECOND;
	figures[USAGE_ESTIMATED_PERCENT] = is_of_samples ? 100 : 0;
}

/*
 * A task's percentages are of all the recorded time, and so is the rate of what filters pick from a
 * cgroup. Only a whole cgroup's rate is over its own lifetime.
 */
static void figure_cpu_time(const struct usage_sum *sum, const struct period *period,
			    double *figures)
{
	uint64_t sampled = sum_of_states(sum->sampled_ns),
		 all = sum_of_states(sum->accounted_ns) + sampled;

	for (int state = 0; state < CPU_STATE_COUNT; state++)
		if (is_known_from_samples(state))
			figures[state] = percent(sum->accounted_ns[state] + sum->sampled_ns[state],
						 period->recorded_ns);
	figures[USAGE_CPU_PERCENT] = percent(all, period->recorded_ns);
	figures[USAGE_CPU_SECONDS] = (double)all / SECOND;
	figures[USAGE_MILLICORES] = (sum->watched_ns && !sum->is_partly_selected
					     ? percent(sum->watched_cpu_ns, sum->watched_ns)
					     : figures[USAGE_CPU_PERCENT]) *
				    MILLICORES_PER_CPU / 100;
	figures[USAGE_ESTIMATED_PERCENT] = all ? percent(sampled, all) : 0;
}

static void figure_the_rest(const struct usage_sum *sum, const struct period *period,
			    double *figures)
{
	if (sum->has_wait) {
		figures[USAGE_WAIT_PERCENT] = percent(sum->wait_ns, period->recorded_ns);
		figures[USAGE_MIGRATIONS] = (double)sum->migrations;
	}
	if (sum->memory.time) {
		figures[USAGE_MEMORY] = round(level_mean(&sum->memory));
		figures[USAGE_MEMORY_MAX] = (double)sum->memory.most;
	}
	if (sum->request.time)
		figures[USAGE_REQUEST] = (double)sum->request.latest;
	if (sum->limit.time)
		figures[USAGE_LIMIT] = (double)sum->limit.latest;
}

static void figure_waits(const struct usage_sum *sum, double *figures)
{
	figures[USAGE_RUNNING] = (double)sum->running_ns / SECOND;
	figures[USAGE_BLOCKED] = 0;
	for (int state = 0; state < WAIT_STATE_COUNT; state++) {
		figures[USAGE_FIRST_WAIT + state] = (double)sum->waited_ns[state] / SECOND;
		figures[USAGE_BLOCKED] +=
			state == WAIT_IDLE ? 0 : figures[USAGE_FIRST_WAIT + state];
	}
	figures[USAGE_ALL_TIME] = figures[USAGE_RUNNING] + figures[USAGE_BLOCKED] +
				  figures[USAGE_FIRST_WAIT + WAIT_IDLE];
}

static struct usage_row make_row(const struct usage_gatherer *gatherer, uint32_t number)
{
	const struct periods *periods = &gatherer->table->periods;
	const struct row_key *key = periods_row_key(periods, number);
	const struct usage_sum *sum = &gatherer->sums.at[number];
	struct usage_row row = { &periods->all.at[key->period],
				 periods_string(periods, key->subject), .number = number,
				 .samples = sum->samples };

	for (int label = 0; label < LABEL_COUNT; label++)
		row.labels[label] = periods_string(periods, sum->labels[label]);
	if (sum->listed_name && !sum->has_own_name)
		row.labels[LABEL_NAME] = periods_string(periods, sum->listed_name);
	for (int figure = 0; figure < USAGE_FIGURE_COUNT; figure++)
		row.figures[figure] = NAN;
	if (gatherer->table->time != TIME_CPU)
		figure_waits(sum, row.figures);
	else if (gatherer->request->by <= BY_CPU)
		figure_cpus(sum, usage_is_of_some_samples(gatherer->request), row.figures);
	else if (sum->has_time)
		figure_cpu_time(sum, row.period, row.figures);
	figure_the_rest(sum, row.period, row.figures);
	return row;
}

/* A pod and its container can be throttled at the same moment, so the worst of them is taken. */
static void figure_throttling(const struct usage_gatherer *gatherer)
{
	vec_each(cgroup, &gatherer->throttlings) {
		double *figures = gatherer->table->rows.at[cgroup->row].figures;

		figures[USAGE_THROTTLED_PERCENT] = fmax(
			figures[USAGE_THROTTLED_PERCENT],
			cgroup->periods ? percent(cgroup->throttled_periods, cgroup->periods) : 0);
		figures[USAGE_THROTTLED_SECONDS] = fmax(figures[USAGE_THROTTLED_SECONDS],
							(double)cgroup->throttled_ns / SECOND);
	}
}

static int compare_rows(const void *a, const void *b, void *context)
{
	const struct usage_table *table = context;
	const struct usage_row *left = a, *right = b;
	int order = periods_compare(&table->periods, left->period, right->period);

	if (!order && table->time != TIME_CPU)
		order = COMPARE(right->figures[USAGE_BLOCKED], left->figures[USAGE_BLOCKED])
				?: COMPARE(right->figures[USAGE_RUNNING],
					   left->figures[USAGE_RUNNING]);
	else if (!order && table->by > BY_CPU)
		order = COMPARE(fmax(right->figures[USAGE_CPU_SECONDS], 0),
				fmax(left->figures[USAGE_CPU_SECONDS], 0));
	return order ?: strverscmp(left->subject, right->subject);
}

/* Returns whether a row has anything to show. A recording's last moment may be too short to. */
static bool says_something(const struct usage_gatherer *gatherer, const struct usage_row *row)
{
	if (gatherer->table->time != TIME_CPU)
		return row->period->recorded_ns && row->figures[USAGE_ALL_TIME] > 0;
	if (gatherer->request->by <= BY_CPU)
		return !isnan(row->figures[USAGE_CPU_PERCENT]);
	if (gatherer->request->by >= BY_CGROUP)
		return *row->labels[LABEL_CGROUP] && row->period->recorded_ns;
	return row->period->recorded_ns &&
	       (gatherer->sums.at[row->number].has_rows || row->figures[USAGE_CPU_SECONDS] > 0 ||
		row->figures[USAGE_WAIT_PERCENT] > 0);
}

/* A task's accounting is matched with its samples slice by slice, but a CPU's is only summed. */
static struct aggregation aggregation_needed(const struct table_request *request)
{
	enum grouping by = request->by;
	bool is_of_tasks = by == BY_PROCESS || by == BY_THREAD;

	if (by <= BY_CPU && request->selection->time != TIME_CPU)
		return (struct aggregation){ request->interval ?: ANY_TIME, DIM_HOST, STACK_WORK };
	if (by <= BY_CPU)
		return (struct aggregation){ request->interval ?: ANY_TIME,
					     DIM_HOST | DIM_COUNTERS | (by == BY_CPU ? DIM_CPU : 0),
					     STACK_WORK, CPU_COUNT_VITALS };
	return (struct aggregation){ 0,
				     DIM_FILE | DIM_HOST | DIM_OWNER | DIM_COUNTERS |
					     (is_of_tasks ? DIM_PID | DIM_TID : 0),
				     is_of_tasks ? COARSE_STACKS : STACK_WORK,
				     grouping_vitals(by),
				     .keeps_unselected = is_of_tasks,
				     .file_period = request->interval ?: ANY_TIME,
				     .needs_all_detail = true };
}

int usage_compute(const struct table_request *asked, struct usage_table *table)
{
	struct selection served = *asked->selection;
	const struct table_request *request = &(
		struct table_request){ &served, asked->by, asked->interval, asked->show_progress };
	struct usage_gatherer gatherer = { request, table,
					   .filter = { request->selection, &gatherer.profile } };
	bool needs_rows = request->by > BY_CPU || usage_is_of_some_samples(request) ||
			  served.time != TIME_CPU;
	struct source_reader reader = { &gatherer.profile,
					needs_rows ? ALL_SECTIONS : SECTION_VITALS,
					wants_file,
					add_to_usage_table,
					request->show_progress,
					&gatherer,
					.aggregation = aggregation_needed(request) };
	size_t kept = 0;

	*table = (struct usage_table){ request->by, served.time, served.with_idle,
				       .has_samples = needs_rows };
	served.span = selection_served_span(&served);
	periods_init(&table->periods, request);
	profile_init(&gatherer.profile);

	int error = source_read_widened(&served, &reader, &table->periods.coverage.source);

	periods_finish(&table->periods);
	table->was_widened_for_idle = served.with_idle && coverage_passes(&table->periods.coverage,
									  asked->selection->span);

	for (uint32_t number = 0; number < gatherer.sums.len; number++)
		vec_push(&table->rows, make_row(&gatherer, number));
	figure_throttling(&gatherer);
	vec_each(row, &table->rows)
		if (says_something(&gatherer, row))
			table->rows.at[kept++] = *row;
	table->rows.len = kept;
	vec_sort(&table->rows, compare_rows, table);

	profile_free(&gatherer.profile);
	row_filter_free(&gatherer.filter);
	vec_free(&gatherer.sums);
	dict_free(&gatherer.vote_keys);
	vec_free(&gatherer.votes);
	dict_free(&gatherer.throttling_keys);
	vec_free(&gatherer.throttlings);
	return error;
}

void usage_free(struct usage_table *table)
{
	periods_free(&table->periods);
	counter_sums_free(&table->counters);
	vec_free(&table->rows);
}
