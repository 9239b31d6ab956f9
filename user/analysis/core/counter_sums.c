#include "analysis/core/counter_sums.h"

#include <math.h>

#include "base/text.h"

/* A feed's top or bottom is a counter's number, or one of these. */
#define FROM_NOTHING (-1)
#define FROM_WEIGHT (-2)

#define MIN_CLEAN_SHARE 0.8
#define ENOUGH_CLEAN_SAMPLES 5
/* Two events are sampled at different moments, so a ratio of a few samples is mostly chance. */
#define ENOUGH_SAMPLES 10

void counter_sums_free(struct counter_sums *sums)
{
	vec_each(column, &sums->columns)
		vec_free(&column->cells);
	vec_free(&sums->columns);
	vec_free(&sums->feeds);
}

static struct counter_column *find_column(const struct counter_sums *sums, const char *name)
{
	vec_each(column, &sums->columns)
		if (streq(column->name, name))
			return column;
	return NULL;
}

static struct counter_column *column_named(struct counter_sums *sums, const char *name)
{
	struct counter_column *column = find_column(sums, name);

	if (!column) {
		column = vec_grow_to(&sums->columns, sums->columns.len);
		snprintf(column->name, sizeof(column->name), "%s", name);
	}
	return column;
}

static void feed(struct counter_sums *sums, const struct counter_column *column, int top,
		 int bottom)
{
	vec_push(&sums->feeds, (struct counter_feed){ column - sums->columns.at, top, bottom });
}

static struct counter_column *ratio_column(struct counter_sums *sums, const struct ratio *ratio)
{
	struct counter_column *column = column_named(sums, ratio->name);

	column->ratio = ratio;
	for (const struct ratio *better = ratios; better < ratio; better++)
		column->is_secondary |=
			streq(better->top, ratio->top) && find_column(sums, better->name);
	return column;
}

static bool find_sampled_pair(const struct metadata *metadata, const struct ratio *ratio,
			      bool *is_top, bool *is_bottom)
{
	vec_each(top, &metadata->events) {
		vec_each(bottom, &metadata->events) {
			if (!ratio_is_of(ratio, top->text, bottom->text))
				continue;
			*is_top = streq(top->text, metadata->event);
			*is_bottom = streq(bottom->text, metadata->event);
			return true;
		}
	}
	return false;
}

bool sampled_event_has_ratio(const struct metadata *metadata)
{
	bool is_top, is_bottom;

	for (size_t i = 0; i < RATIO_COUNT; i++)
		if (find_sampled_pair(metadata, &ratios[i], &is_top, &is_bottom) &&
		    (is_top || is_bottom))
			return true;
	return false;
}

static bool feed_from_events(struct counter_sums *sums, const struct metadata *metadata,
			     const struct ratio *ratio)
{
	bool is_top, is_bottom;

	if (!find_sampled_pair(metadata, ratio, &is_top, &is_bottom))
		return false;

	struct counter_column *column = ratio_column(sums, ratio);

	column->is_of_sampled_events = true;
	if (is_top || is_bottom)
		feed(sums, column, is_top ? FROM_WEIGHT : FROM_NOTHING,
		     is_bottom ? FROM_WEIGHT : FROM_NOTHING);
	return true;
}

static void feed_from_counters(struct counter_sums *sums, const struct metadata *metadata,
			       const struct ratio *ratio, bool is_fed)
{
	const struct counter_metadata *first = metadata->counters.at;

	vec_each(top, &metadata->counters) {
		vec_each(bottom, &metadata->counters) {
			if (!top->running_ns || !bottom->running_ns ||
			    !ratio_is_of(ratio, top->name, bottom->name))
				continue;
			column_named(sums, top->name)->is_secondary = true;
			column_named(sums, bottom->name)->is_secondary = true;
			if (!is_fed)
				feed(sums, ratio_column(sums, ratio), (int)(top - first),
				     (int)(bottom - first));
			return;
		}
	}
}

void counter_sums_enter(struct counter_sums *sums, const struct metadata *metadata,
			bool with_counters, bool with_sampled_events)
{
	sums->feeds.len = 0;
	for (const struct ratio *ratio = ratios; ratio < ratios + RATIO_COUNT; ratio++) {
		bool is_fed = with_sampled_events && feed_from_events(sums, metadata, ratio);

		if (with_counters)
			feed_from_counters(sums, metadata, ratio, is_fed);
	}
	for (size_t i = 0; i < metadata->counters.len && with_counters; i++) {
		const struct counter_metadata *counter = &metadata->counters.at[i];
		struct counter_column *column = column_named(sums, counter->name);

		column->enabled_ns += counter->enabled_ns;
		column->running_ns += counter->running_ns;
		if (counter->running_ns || !counter->enabled_ns)
			feed(sums, column, (int)i, FROM_NOTHING);
	}
}

static void fraction_add(struct fraction *to, struct fraction more)
{
	to->top += more.top;
	to->bottom += more.bottom;
	to->samples += more.samples;
}

static uint64_t value_from(int place, const struct row *row, const uint64_t *counters)
{
	return place == FROM_WEIGHT ? row->weight : place == FROM_NOTHING ? 0 : counters[place];
}

void counter_sums_add(struct counter_sums *sums, uint32_t number, const struct row *row,
		      const uint64_t *counters)
{
	vec_each(from, &sums->feeds) {
		struct counter_cell *cell =
			vec_grow_to(&sums->columns.at[from->column].cells, number);
		struct fraction more = { value_from(from->top, row, counters),
					 value_from(from->bottom, row, counters),
					 from->top == FROM_WEIGHT ? 0 : row->samples };

		cell->was_counted = true;
		fraction_add(&cell->all, more);
		if (!row->mixed || from->top < 0)
			fraction_add(&cell->clean, more);
		else
			sums->columns.at[from->column].has_mixed = true;
	}
}

void counter_sums_fold(struct counter_sums *to, uint32_t to_number, const struct counter_sums *from,
		       uint32_t from_number)
{
	for (size_t i = 0; i < from->columns.len; i++) {
		const struct counter_column *column = &from->columns.at[i];

		if (i == to->columns.len) {
			vec_push(&to->columns, *column);
			memset(&vec_last(&to->columns).cells, 0, sizeof(column->cells));
		}
		if (from_number >= column->cells.len)
			continue;

		struct counter_cell *cell = vec_grow_to(&to->columns.at[i].cells, to_number);

		cell->was_counted |= column->cells.at[from_number].was_counted;
		fraction_add(&cell->all, column->cells.at[from_number].all);
		fraction_add(&cell->clean, column->cells.at[from_number].clean);
	}
}

static double clean_share(uint64_t clean, uint64_t all)
{
	return all ? (double)clean / (double)all : 1;
}

/* Uses the clean rows. If there are too few, it uses all and marks the figure as mixed. */
static struct counter_figure ratio_figure(const struct counter_column *column,
					  struct counter_cell cell)
{
	struct counter_figure figure = { NAN, clean_share(cell.clean.samples, cell.all.samples) };

	figure.is_mixed = cell.clean.samples < ENOUGH_CLEAN_SAMPLES && figure.clean < 0.5;

	struct fraction used = figure.is_mixed ? cell.all : cell.clean;

	if (used.bottom && (!column->is_of_sampled_events || used.samples >= ENOUGH_SAMPLES))
		figure.value = column->ratio->factor * (double)used.top / (double)used.bottom;
	return figure;
}

struct counter_figure counter_figure(const struct counter_column *column, uint32_t number)
{
	struct counter_cell cell =
		number < column->cells.len ? column->cells.at[number] : (struct counter_cell){};

	if (column->ratio)
		return ratio_figure(column, cell);

	double clean = clean_share(cell.clean.top, cell.all.top);

	return (struct counter_figure){ cell.was_counted ? (double)cell.all.top : NAN, clean,
					clean < MIN_CLEAN_SHARE };
}

const struct counter_column *counter_sums_ipc(const struct counter_sums *sums)
{
	return find_column(sums, ratios[RATIO_IPC].name);
}

const char *counter_sums_why_no_ipc(const struct counter_sums *sums, const struct metadata *minutes)
{
	const struct ratio *ipc = &ratios[RATIO_IPC];

	vec_each(counter, &minutes->uncounted)
		if (starts_with(counter->name, ipc->top) || starts_with(counter->name, ipc->bottom))
			return counter->reason;
	if (find_column(sums, ipc->top) && find_column(sums, ipc->bottom))
		return "its counters got no turn on the PMU";
	return "cycles and instructions were not counted; record with --counters "
	       "cycles,instructions";
}
