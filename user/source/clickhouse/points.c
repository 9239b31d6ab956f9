/* Fetches vitals: either each minute's points as recorded, or the CPUs' counts summed by period. */
#include "source/clickhouse/batch.h"

#define SINCE "(toUInt64(start) * 1000000000 + toUInt64(since) * 1000000)"
#define UNTIL "(toUInt64(start) * 1000000000 + toUInt64(until) * 1000000)"
#define POINT_HEAD "SELECT %s, name, subject, toUInt64(kind), "

static char *name_condition(uint64_t vitals)
{
	struct buf sql = {};

	buf_add_text(&sql, vitals ? "name IN (''" : "(1");
	for (enum vital vital = 0; vital < VITAL_UNKNOWN; vital++)
		if (vitals >> vital & 1)
			buf_printf(&sql, ", '%s'", vital_families[vital].name);
	buf_add_char(&sql, ')');
	return sql.at;
}

/* Readers round a selection's ends up to whole slices. Returns the latest time that this gives. */
static int64_t latest_rounding(const struct batch *batch, int64_t time)
{
	int64_t latest = MAX(time, 0);

	for (size_t i = 0; i < batch->group_count && time < ANY_TIME; i++) {
		int64_t slice = batch->groups[i].slice_ns;

		latest = MAX(latest, (time + slice - 1) / slice * slice);
	}
	return latest;
}

/*
 * Sums the points within each period. A point that crosses the edge of a period or of the selection
 * cannot be summed, since the reader splits it by time. Equal points of that sort come back once,
 * with a count.
 */
static struct answer select_sums(const struct batch *batch, const char *condition)
{
	struct time_span span = batch->selection->span;
	int64_t period = batch->aggregation->period ?: 1;
	autofree char *is_cut =
		must_asprintf("(" SINCE " < %ld OR " UNTIL " > %ld OR intDiv(" SINCE ", %ld) != "
			      "intDiv(toUInt64(" UNTIL " - 1), %ld))",
			      latest_rounding(batch, span.start), span.end, period, period);

	return clickhouse_select(
		batch->client,
		POINT_HEAD "min(" SINCE "), max(" UNTIL
			   "), sum(value), toUInt64(greatest(sum(%s), 1)), '' "
			   "FROM vitals WHERE %s AND " UNTIL " > %ld AND " SINCE " < %ld "
			   "GROUP BY %s%sname, subject, kind, intDiv(" SINCE ", %ld), "
			   "%s * " SINCE ", %s * until, %s * value",
		batch->column ?: "toUInt64(0)", is_cut, condition, MAX(span.start, 0),
		latest_rounding(batch, span.end), batch->column ?: "", batch->column ? ", " : "",
		period, is_cut, is_cut, is_cut);
}

static struct answer select_points(const struct batch *batch)
{
	autovec u64_vec copies = {};
	autofree char *uploads =
		uploads_row_condition(&batch->uploads, batch->summed_minutes, &copies);
	autofree char *names = name_condition(batch->aggregation->vitals);
	autofree char *condition = must_asprintf("%s AND %s", uploads, names);

	clickhouse_attach(batch->client, "copies", &copies);
	if (!groups_by(batch->aggregation, DIM_FILE))
		return select_sums(batch, condition);
	return clickhouse_select(batch->client,
				 POINT_HEAD SINCE ", " UNTIL
						  ", value, toUInt64(1), text FROM vitals "
						  "WHERE %s ORDER BY since",
				 batch->column, condition);
}

static bool lies_in(struct time_span span, const struct group *group)
{
	return group->span.start <= span.start && span.start < span.end &&
	       span.end <= group->span.end;
}

void batch_fetch_vitals(const struct batch *batch)
{
	autoanswer struct answer answer = select_points(batch);
	autobuf struct buf name = {}, subject = {}, text = {};

	while (answer.rest.left) {
		struct group *group = batch_group_of(batch, answer_number(&answer), &answer);

		answer_text(&answer, &name);
		answer_text(&answer, &subject);

		uint64_t kind = answer_number(&answer);
		struct point point = { .span.start = (int64_t)answer_number(&answer) };

		point.span.end = (int64_t)answer_number(&answer);
		point.value = answer_number(&answer);

		uint64_t times = answer_number(&answer);

		answer_text(&answer, &text);
		if (!group || !times || kind >= VITAL_KIND_COUNT || !lies_in(point.span, group)) {
			cursor_fail(&answer.rest);
			return;
		}
		point.series = vitals_add_series(&group->vitals, name.at, subject.at, kind);
		point.value = kind == VITAL_IS_TEXT ? vitals_add_string(&group->vitals, text.at)
						    : point.value / times;
		while (times--)
			vec_push(&group->vitals.points, point);
	}
}
