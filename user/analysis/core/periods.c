#include "analysis/core/periods.h"

struct period_key {
	int64_t number;
	uint64_t host;
};

const char *const grouping_names[GROUPING_COUNT] = { "host",   "cpu",	    "process", "thread",
						     "cgroup", "container", "pod",     "vm" };

enum identity_field grouping_owner_field(enum grouping by)
{
	return by == BY_CONTAINER ? ID_CONTAINER_ID : by == BY_POD ? ID_POD_UID : ID_VM_ID;
}

uint64_t grouping_vitals(enum grouping by)
{
	enum vital_scope scope = by <= BY_CPU	    ? OF_CPU
				 : by == BY_PROCESS ? OF_PROCESS
				 : by == BY_THREAD  ? OF_THREAD
						    : OF_CGROUP;
	uint64_t vitals = OWNER_VITALS;

	for (enum vital vital = 0; vital < VITAL_UNKNOWN; vital++)
		vitals |= (uint64_t)(vital_families[vital].scope == scope) << vital;
	return vitals;
}

void periods_init(struct periods *periods, const struct table_request *request)
{
	*periods = (struct periods){ .interval = request->interval, .coverage = NO_COVERAGE };
	dict_add_text(&periods->strings, "");
}

void periods_free(struct periods *periods)
{
	coverage_free(&periods->coverage);
	dict_free(&periods->strings);
	dict_free(&periods->hosts);
	dict_free(&periods->period_keys);
	dict_free(&periods->row_keys);
	vec_free(&periods->all);
}

static uint32_t period_at(struct periods *periods, int64_t time)
{
	struct period_key key = { periods->interval ? time / periods->interval : 0, periods->host };
	uint32_t number = profile_intern(&periods->period_keys, key);

	if (number == periods->all.len)
		vec_push(&periods->all, (struct period){ { time, time } });
	return number;
}

static int64_t round_up(int64_t time, int64_t unit)
{
	return time > INT64_MAX - unit ? INT64_MAX : (time + unit - 1) / unit * unit;
}

void periods_enter(struct periods *periods, const struct selection *selection,
		   const struct metadata *metadata)
{
	periods->host = dict_add_text(&periods->hosts, metadata->host);
	periods->wanted = (struct time_span){ round_up(selection->span.start, metadata->slice_ns),
					      round_up(selection->span.end, metadata->slice_ns) };
	if (periods->interval % metadata->slice_ns)
		periods->unfit_slice = metadata->slice_ns;
}

void periods_count_time(struct periods *periods, const struct selection *selection,
			const struct metadata *metadata)
{
	coverage_add(&periods->coverage, selection, metadata, NULL);
	vec_each(span, &metadata->spans) {
		periods_each_part(part, periods, *span) {
			uint32_t number = period_at(periods, part.start);
			struct period *period = &periods->all.at[number];

			period->recorded = span_around(period->recorded, part);
			period->recorded_ns += span_length(part);
		}
	}
}

struct time_span periods_first_part(const struct periods *periods, struct time_span span)
{
	struct time_span part = span_overlap(span, periods->wanted);

	if (periods->interval && span_length(part))
		part.end = MIN(part.end, round_up(part.start + 1, periods->interval));
	return part;
}

uint32_t periods_row(struct periods *periods, int64_t time, uint32_t name, uint32_t subject)
{
	struct row_key key = { period_at(periods, time), name, subject };

	periods->has_too_many_rows |= dict_count(&periods->row_keys) > MAX_TABLE_ROWS;
	return periods->has_too_many_rows ? 0 : profile_intern(&periods->row_keys, key);
}

void periods_finish(struct periods *periods)
{
	for (uint32_t number = 0; number < periods->all.len; number++) {
		const struct period_key *key = dict_key(&periods->period_keys, number);

		periods->all.at[number].host = dict_key(&periods->hosts, key->host);
	}
}

int periods_compare(const struct periods *periods, const struct period *a, const struct period *b)
{
	int64_t interval = periods->interval ?: INT64_MAX;

	return COMPARE(a->recorded.start / interval, b->recorded.start / interval)
		       ?: strcmp(a->host, b->host);
}

void level_add(struct level *level, const struct vitals *vitals, const struct point *point,
	       struct time_span span)
{
	struct level_range range = vitals_range(vitals, point);

	level->least = level->time ? MIN(level->least, range.least) : range.least;
	level->most = MAX(level->most, range.most);
	level->weighted_sum += range.mean * (double)span_length(span);
	level->time += span_length(span);
	if (span.end >= level->latest_time) {
		level->latest = point->value;
		level->latest_time = span.end;
	}
}
