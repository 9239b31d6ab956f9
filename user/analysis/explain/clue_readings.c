#include "analysis/explain/clue_readings.h"

#include <math.h>

#include "base/text.h"

clue_readings clue_readings_of(const struct rule *rule)
{
	clue_readings readings = {};

	for (size_t i = 0; i < MAX_CLUES_OF_A_RULE && rule->clues[i]; i++)
		vec_push(&readings, (struct clue_reading){ rule->clues[i] });
	return readings;
}

void clue_readings_free(clue_readings *readings)
{
	vec_each(reading, readings) {
		for (enum phase phase = 0; phase < PHASE_COUNT; phase++) {
			shares_free(&reading->sums[phase]);
			shares_free(&reading->seconds[phase]);
		}
	}
	vec_free(readings);
}

/*
 * Returns how much time a point counts for in that phase. A level belongs to the moment when it was
 * read. A count that overlaps the episode is credited to the episode in full. A count of 0 is true
 * of every part of its span, so it can count for both phases.
 */
static int64_t time_in_phase(const struct compared_times *times, struct time_span window,
			     enum phase phase, const struct point *point, bool is_level)
{
	struct time_span span = point->span;

	/* A sum's points are long, so each counts whole, and in one phase only. */
	if (times->grain)
		return spans_meet(span, times->spans[phase]) &&
				       spans_meet(span, window) == (phase == DURING)
			       ? span_length(span)
			       : 0;
	if (is_level)
		span.start = span.end - 1;

	int64_t inside = span_length(span_overlap(span, times->spans[phase]));

	if (!inside || (!is_level && !point->value))
		return inside;
	return phase == BESIDE && span_length(span_overlap(span, window))
		       ? 0
		       : span_length(point->span);
}

static void add_clue(struct clue_reading *reading, const struct compared_times *times,
		     struct time_span window, const struct point *point, const char *subject)
{
	enum vital vital = reading->clue->vital.vital;
	bool is_level = vital_families[vital].kind == VITAL_IS_LEVEL;

	for (enum phase phase = 0; phase < PHASE_COUNT; phase++) {
		double seconds =
			(double)time_in_phase(times, window, phase, point, is_level) / SECOND;

		if (seconds <= 0)
			continue;
		shares_add(&reading->seconds[phase], subject, seconds);
		shares_add(&reading->sums[phase], subject,
			   (double)point->value / vital_scale(vital) * (is_level ? seconds : 1));
	}
}

void clue_readings_add(clue_readings *readings, const struct compared_times *times,
		       struct time_span window, const struct vitals *vitals, u32_vec *vital_of)
{
	uint64_t wanted = 0;

	vec_each(reading, readings)
		wanted |= UINT64_C(1) << reading->clue->vital.vital;
	vec_each(point, &vitals->points) {
		enum vital vital = *vec_grow_to(vital_of, point->series);

		if (!(wanted >> vital & 1))
			continue;

		const char *subject =
			vitals_string(vitals, vitals_series(vitals, point->series)->subject);

		vec_each(reading, readings)
			if (vital_choice_has(reading->clue->vital, vital, subject))
				add_clue(reading, times, window, point, subject);
	}
}

double clue_reading_value(const struct clue_reading *reading, enum phase phase)
{
	const struct shares *sums = &reading->sums[phase];
	double value = sums->weights.len ? 0 : NAN;

	for (size_t i = 0; i < sums->weights.len; i++)
		value += sums->weights.at[i] / reading->seconds[phase].weights.at[i];
	return value;
}

bool clue_reading_has_risen(const struct clue_reading *reading)
{
	return clue_reading_value(reading, DURING) >
	       2 * clue_reading_value(reading, BESIDE) +
		       (streq(reading->clue->unit, "cores") ? 0.1 : 1);
}
