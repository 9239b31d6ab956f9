#include <math.h>

#include "base/clock.h"
#include "base/text.h"
#include "view/core/figures.h"
#include "view/time/timeline.h"

#define MAX_HEAT_MAP_ROWS 20
#define MIN_HEAT_MAP_ROWS 4
#define NAME_WIDTH 18
#define CHART_ROWS 8
#define EIGHTHS 8
#define GAP "·"
#define LABEL_GAP 3
#define DEPLOYS_SHOWN 8

static const char *const bars[EIGHTHS + 1] = { " ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" };
static const char *const shades[] = { " ", "░", "▒", "▓", "█" };

/* The buckets that are drawn side by side. */
struct panel {
	const struct timeline *timeline;
	size_t first, end;
	double top;
	FILE *out;
};

/* A bucket that was recorded only briefly has a noisy rate, so it must not set the scale. */
static double highest(const struct timeline *timeline, const struct timeline_series *series)
{
	int64_t longest = 0;
	double top = 0;

	for (size_t bucket = 0; bucket < timeline->bucket_count; bucket++)
		longest = MAX(longest, timeline->recorded_ns[bucket]);
	for (size_t bucket = 0; bucket < timeline->bucket_count; bucket++)
		if (timeline->recorded_ns[bucket] >= MIN(longest / 4, SECOND))
			top = fmax(top, series->values[bucket]);
	return top;
}

/* Anything above zero gets at least the first step. */
static int steps_of(double value, double top, int steps)
{
	return value > 0 ? (int)fmax(1, fmin(round(value / top * steps), steps)) : 0;
}

static void print_chart_rows(const struct panel *panel, const struct timeline_series *series)
{
	for (int row = CHART_ROWS - 1; row >= 0; row--) {
		bool has_label = (row + 1) % (CHART_ROWS / 2) == 0;

		fprintf(panel->out, "%*s %s", NAME_WIDTH,
			has_label ? figure_text(panel->top * (row + 1) / CHART_ROWS).text : "",
			has_label ? "┤" : "│");
		for (size_t bucket = panel->first; bucket < panel->end; bucket++) {
			double value = series->values[bucket];
			int height =
				steps_of(value, panel->top, CHART_ROWS * EIGHTHS) - row * EIGHTHS;

			fputs(isnan(value) ? GAP : bars[MIN(MAX(height, 0), EIGHTHS)], panel->out);
		}
		fputc('\n', panel->out);
	}
}

static struct short_text axis_label(int64_t time, int64_t step, int64_t length)
{
	struct short_text whole = time_text(time), label = {};
	size_t from = length > DAY ? strlen("2026-") : strlen("2026-12-25 ");
	size_t to = step >= MINUTE ? strlen("2026-12-25 03:12") : strlen(whole.text);

	memcpy(label.text, whole.text + from, to - from);
	return label;
}

/* A label starts at the column whose time it gives. */
static void print_axis(int margin, int64_t start, int64_t step, size_t columns, FILE *out)
{
	static const int64_t strides[] = { 10, 20, 12, 24, 30 };
	int64_t length = step * (int64_t)columns, stride = 20;
	size_t width = strlen(axis_label(start + step, step, length).text) + LABEL_GAP, used = 0;
	autobuf struct buf labels = {};

	for (size_t i = ARRAY_SIZE(strides); i--;)
		if (strides[i] >= (int64_t)width && DAY % (strides[i] * step) == 0)
			stride = strides[i];
	fprintf(out, "%*s └", margin, "");
	for (size_t column = 0; column < columns; column++) {
		int64_t number = start / step + (int64_t)column;
		bool has_label =
			columns < 2 * (size_t)stride ? column % stride == 0 : number % stride == 0;

		fputs(has_label ? "┬" : "─", out);
		if (has_label)
			buf_printf(&labels, "%*s%s", (int)(column - MIN(used, column)), "",
				   axis_label(number * step, step, length).text);
		used = labels.len;
	}
	fprintf(out, "\n%*s  %s\n", margin, "", labels.at ?: "");
}

static void print_sparkline(const struct panel *panel, const struct timeline_series *series)
{
	autofree char *name = text_fit_end(series->name, NAME_WIDTH);

	fprintf(panel->out, "%s  ", name);
	for (size_t bucket = panel->first; bucket < panel->end; bucket++) {
		double value = series->values[bucket];

		fputs(isnan(value) ? GAP : bars[steps_of(value, panel->top, EIGHTHS)], panel->out);
	}
	fprintf(panel->out, " %6s %6s\n", figure_text(series->mean).text,
		figure_text(highest(panel->timeline, series)).text);
}

static void print_gap_note(const struct timeline *timeline, const struct timeline_series *series,
			   FILE *out)
{
	for (size_t bucket = 0; bucket < timeline->bucket_count; bucket++) {
		if (isnan(series->values[bucket])) {
			fputs("# " GAP " is time that was not recorded. Idle time is blank.\n",
			      out);
			return;
		}
	}
}

static void print_deploy_marks(const struct panel *panel, const deploy_vec *deploys)
{
	size_t used = panel->first;

	vec_each(deploy, deploys) {
		size_t bucket = (deploy->time - panel->timeline->start) / panel->timeline->interval;

		if (bucket < used || bucket >= panel->end)
			continue;
		if (used == panel->first)
			fprintf(panel->out, "%*s  ", NAME_WIDTH, "deploys");
		fprintf(panel->out, "%*s" DEPLOY_MARK, (int)(bucket - used), "");
		used = bucket + 1;
	}
	if (used > panel->first)
		fputc('\n', panel->out);
}

void timeline_print_chart(const struct timeline *timeline, const deploy_vec *deploys,
			  unsigned width, FILE *out)
{
	const struct timeline_series *main =
		timeline->total.values ? &timeline->total : timeline->series.at;
	struct panel panel = { timeline, .top = highest(timeline, main), .out = out };

	vec_each(series, &timeline->series)
		panel.top = fmax(panel.top, highest(timeline, series));
	fprintf(out, "# %s%s%s%s%s; a column is %s\n", timeline->vital ?: "",
		timeline->vital && !streq(timeline->vital, main->name) ? " of " : "",
		streq(timeline->vital ?: "", main->name) ? "" : main->name,
		*timeline->unit ? ", in " : "", timeline->unit,
		round_duration_text(timeline->interval).text);
	for (; panel.first < timeline->bucket_count; panel.first = panel.end) {
		panel.end = MIN(panel.first + width - CHART_MARGIN, timeline->bucket_count);
		print_chart_rows(&panel, main);
		print_axis(NAME_WIDTH, timeline->start + (int64_t)panel.first * timeline->interval,
			   timeline->interval, panel.end - panel.first, out);
		fprintf(out, "%*s %6s %6s\n", (int)(NAME_WIDTH + 2 + panel.end - panel.first), "",
			"mean", "max");
		vec_each(series, &timeline->series)
			print_sparkline(&panel, series);
		print_deploy_marks(&panel, deploys);
	}
	deploys_print_text(deploys, DEPLOYS_SHOWN, out);
	print_gap_note(timeline, main, out);
}

void timeline_print_heat_map(const struct timeline *timeline, unsigned width, FILE *out)
{
	size_t rows = SECOND / timeline->interval,
	       seconds = (timeline->bucket_count - 1) / rows + 1;
	double top = highest(timeline, &timeline->total);

	fprintf(out, "# Each second from top to bottom, in steps of %s. █ is %s %s\n",
		round_duration_text(timeline->interval).text, figure_text(top).text,
		timeline->unit);
	for (size_t first = 0, end; first < seconds; first = end) {
		end = MIN(first + width - HEAT_MAP_MARGIN, seconds);
		for (size_t row = 0; row < rows; row++) {
			fprintf(out, "+%.3f │", (double)row / (double)rows);
			for (size_t bucket = first * rows + row; bucket < end * rows;
			     bucket += rows) {
				double value = bucket < timeline->bucket_count
						       ? timeline->total.values[bucket]
						       : NAN;

				fputs(isnan(value) ? GAP
						   : shades[steps_of(value, top,
								     ARRAY_SIZE(shades) - 1)],
				      out);
			}
			fputc('\n', out);
		}
		print_axis(HEAT_MAP_MARGIN - 2, timeline->start + (int64_t)first * SECOND, SECOND,
			   end - first, out);
	}
	print_gap_note(timeline, &timeline->total, out);
}

int64_t heat_map_interval(int64_t slice)
{
	for (int rows = MAX_HEAT_MAP_ROWS; rows >= MIN_HEAT_MAP_ROWS; rows--)
		if (SECOND % rows == 0 && SECOND / rows % slice == 0)
			return SECOND / rows;
	return 0;
}
