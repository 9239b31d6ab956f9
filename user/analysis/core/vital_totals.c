#include "analysis/core/vital_totals.h"

#include "base/clock.h"
#include "base/text.h"

/* The time that each series of the current file has contributed to each row. */
struct readings {
	struct dict keys;
	VEC(int64_t) times;
};

struct reading_key {
	uint32_t row, series;
};

struct lister {
	const struct table_request *request;
	struct vital_totals *totals;
	struct profile profile;
	struct owners owners;
	struct readings readings;
	bool was_seen[VITAL_COUNT];
};

static bool has_cgroup(const struct lister *lister, const char *path)
{
	enum grouping by = lister->request->by;

	return (by == BY_CGROUP ||
		owners_find(&lister->owners, path).of[grouping_owner_field(by)]) &&
	       selection_has_cgroup(lister->request->selection, &lister->owners, path);
}

/* Returns the subject to list a series under, or NULL if the series is left out. */
static const char *listed_subject(const struct lister *lister, enum vital vital,
				  const char *subject)
{
	const struct selection *selection = lister->request->selection;
	enum grouping by = lister->request->by;
	char *rest;
	uint32_t number = strtoul(subject, &rest, 10);

	rest += *rest == '/';
	switch (vital_families[vital].scope) {
	case OF_HOST:
		return by == BY_HOST ? subject : NULL;
	case OF_CPU:
		return by > BY_CPU || !selection_has_cpu(selection, number) ? NULL
		       : by == BY_CPU					    ? subject
									    : rest;
	case OF_CGROUP:
		return by >= BY_CGROUP && has_cgroup(lister, subject) ? subject : NULL;
	case OF_PROCESS:
		return by == BY_PROCESS && selection_has_number(&selection->pids, number) ? subject
											  : NULL;
	default:
		return by == BY_THREAD && selection_has_number(&selection->pids, number) &&
				       selection_has_number(&selection->tids,
							    strtoul(rest, NULL, 10))
			       ? subject
			       : NULL;
	}
}

static void add_text(struct buf *texts, const char *text)
{
	autofree char *all = must_asprintf(", %s,", texts->at ?: ""),
		      *one = must_asprintf(", %s,", text);

	if (!strstr(all, one))
		buf_printf(texts, "%s%s", texts->len ? ", " : "", text);
}

static void add_point(struct lister *lister, const struct point *point, enum vital vital,
		      struct row_key key)
{
	const struct vitals *vitals = &lister->profile.vitals;
	struct periods *periods = &lister->totals->periods;
	enum vital_kind kind = vitals_series(vitals, point->series)->kind;

	periods_each_part(part, periods, point->span) {
		struct reading_key read = { periods_row(periods, part.start, key.name, key.subject),
					    point->series };
		struct vital_total *row = vec_grow_to(&lister->totals->rows, read.row);
		uint32_t number = profile_intern(&lister->readings.keys, read);

		*vec_grow_to(&lister->readings.times, number) += span_length(part);
		row->vital = vital;
		row->kind = kind;
		level_add(&row->level, vitals, kind == VITAL_IS_LEVEL ? point : &(struct point){},
			  part);
		if (kind == VITAL_IS_COUNT)
			row->count += point_count_in(point, part);
		if (kind == VITAL_IS_TEXT)
			add_text(&row->texts, vitals_string(vitals, point->value));
	}
}

/* A row's CPUs are measured in parallel, so its wall-clock time is the longest of theirs. */
static void add_clock_times(struct lister *lister)
{
	struct readings *readings = &lister->readings;
	CLEANUP(dict_free) struct dict rows = {};
	autovec VEC(int64_t) longest = {};

	vec_each(time, &readings->times) {
		const struct reading_key *key =
			dict_key(&readings->keys, time - readings->times.at);
		struct vital_total *row = vec_grow_to(&lister->totals->rows, key->row);
		int64_t *known = vec_grow_to(&longest, profile_intern(&rows, key->row));

		row->time += MAX(*time - *known, 0);
		*known = MAX(*known, *time);
	}
	dict_free(&readings->keys);
	vec_free(&readings->times);
}

static void compute_rates(struct vital_total *row)
{
	row->sums_cpus = row->level.time > row->time;
	/* A task or a cgroup has no points while it is idle or gone. */
	if (vital_families[row->vital].scope > OF_CPU)
		row->time = MAX(row->time, row->period->recorded_ns);
	row->per_second = (double)row->count * SECOND / (double)row->time;
	row->percent = 100 * (double)row->count / (double)MAX(row->time, row->level.time);
}

static bool wants_file(const void *context, const struct metadata *metadata)
{
	return metadata_is_primary(metadata);
}

static void add_vitals_to_periods(void *context, const struct metadata *metadata)
{
	struct lister *lister = context;
	struct periods *periods = &lister->totals->periods;
	const struct vitals *vitals = &lister->profile.vitals;
	const char *only = lister->request->only_vital;
	autovec u32_vec vital_of_series = vitals_identify(vitals);
	/* This has one key for each series. A series that is left out has no name. */
	autovec VEC(struct row_key) keys = {};

	if (periods->has_too_many_rows)
		return;
	periods_enter(periods, lister->request->selection, metadata);
	periods_count_time(periods, lister->request->selection, metadata);
	owners_load(&lister->owners, vitals);
	for (uint32_t number = 0; number < vital_of_series.len; number++) {
		const struct series *series = vitals_series(vitals, number);
		enum vital vital = vital_of_series.at[number];
		const char *subject =
			listed_subject(lister, vital, vitals_string(vitals, series->subject));
		struct row_key *key = vec_grow_to(&keys, number);

		lister->was_seen[vital] = true;
		if (!subject || (only && !streq(only, vitals_string(vitals, series->name))))
			continue;
		key->name = dict_add_text(&periods->strings, vitals_string(vitals, series->name));
		key->subject = dict_add_text(&periods->strings, subject);
	}
	vec_each(point, &vitals->points)
		if (point->series < keys.len && keys.at[point->series].name)
			add_point(lister, point, vital_of_series.at[point->series],
				  keys.at[point->series]);
	add_clock_times(lister);
}

/* Sorts the rows of hosts and CPUs by vital first, and all others by subject first. */
static int compare_rows(const void *a, const void *b, void *context)
{
	const struct lister *lister = context;
	const struct vital_total *left = a, *right = b;
	int by_vital = COMPARE(left->vital, right->vital) ?: strcmp(left->name, right->name);
	int by_subject = strverscmp(left->subject, right->subject);

	return periods_compare(&lister->totals->periods, left->period, right->period)
		       ?: lister->request->by <= BY_CPU ? by_vital ?: by_subject : by_subject ?: by_vital;
}

static uint64_t vitals_listed(const struct table_request *request)
{
	enum grouping by = request->by;

	if (request->only_vital)
		return UINT64_C(1) << vital_find(request->only_vital) | OWNER_VITALS;
	return by == BY_HOST ? 0 : grouping_vitals(by);
}

int vital_totals_compute(const struct table_request *asked, struct vital_totals *totals)
{
	struct selection served = *asked->selection;
	const struct table_request *request =
		&(struct table_request){ &served, asked->by, asked->interval, asked->show_progress,
					 asked->only_vital };
	struct lister lister = { request, totals };
	struct periods *periods = &totals->periods;
	struct source_reader reader = { &lister.profile,
					SECTION_VITALS,
					wants_file,
					add_vitals_to_periods,
					request->show_progress,
					&lister,
					.aggregation = { .group_by = ALL_DIMENSIONS,
							 .vitals = vitals_listed(request),
							 .file_period =
								 request->interval ?: ANY_TIME } };

	*totals = (struct vital_totals){};
	periods_init(periods, request);
	profile_init(&lister.profile);

	int error = source_read_widened(&served, &reader, &periods->coverage.source);

	periods_finish(periods);
	vec_each(row, &totals->rows) {
		const struct row_key *key = periods_row_key(periods, row - totals->rows.at);

		row->period = &periods->all.at[key->period];
		row->name = periods_string(periods, key->name);
		row->subject = periods_string(periods, key->subject);
		compute_rates(row);
	}
	vec_sort(&totals->rows, compare_rows, &lister);
	for (enum vital vital = 0; vital < VITAL_COUNT && request->by <= BY_CPU; vital++)
		if (!lister.was_seen[vital] && vital_families[vital].why_absent &&
		    (request->by == BY_HOST || vital_families[vital].scope == OF_CPU))
			vec_push(&totals->absent, vital);
	profile_free(&lister.profile);
	owners_free(&lister.owners);
	return error;
}

void vital_totals_free(struct vital_totals *totals)
{
	vec_each(row, &totals->rows)
		free(row->texts.at);
	vec_free(&totals->rows);
	vec_free(&totals->absent);
	periods_free(&totals->periods);
}

bool vitals_can_follow(const struct selection *selection, enum grouping by)
{
	struct selection rest = *selection;

	rest.cpus.len = by <= BY_CPU ? 0 : rest.cpus.len;
	return !selection_picks_samples(&rest) &&
	       (by >= BY_CGROUP || !selection_picks_cgroups(&rest)) &&
	       (by == BY_THREAD || !rest.tids.len) &&
	       (by == BY_THREAD || by == BY_PROCESS || !rest.pids.len);
}
