#include "ship/clickhouse/load_vitals.h"

#include "source/core/aggregation.h"

/* The counts summed over all CPUs. Each sum is stored under the subject of CPU 0. */
struct coarse_vitals {
	struct vitals sums;
	u32_vec of_series; /* for each series, the number of its sum plus one */
};

static void add_row(const struct upload_key *key, bool is_coarse, const struct vitals *vitals,
		    const struct point *point, struct block *block)
{
	const struct series *series = vitals_series(vitals, point->series);
	bool is_text = series->kind == VITAL_IS_TEXT;

	upload_key_add(key, block);
	block_add(block, is_coarse);
	block_add_text(block, vitals_string(vitals, series->name));
	block_add_text(block, vitals_string(vitals, series->subject));
	block_add(block, series->kind, (point->span.start - key->start) / MILLISECOND,
		  (point->span.end - key->start) / MILLISECOND, is_text ? 0 : point->value);
	block_add_text(block, is_text ? vitals_string(vitals, point->value) : "");
}

static void add_to_coarse_sum(struct coarse_vitals *coarse, const struct vitals *vitals,
			      const struct point *point)
{
	uint32_t *known = vec_grow_to(&coarse->of_series, point->series);

	if (!*known) {
		const struct series *series = vitals_series(vitals, point->series);
		autofree char *subject = must_asprintf(
			"0%s", strchrnul(vitals_string(vitals, series->subject), '/'));

		*known = 1 + vitals_add_series(&coarse->sums, vitals_string(vitals, series->name),
					       subject, series->kind);
	}

	struct point *sum = vec_grow_to(&coarse->sums.points, *known - 1);

	*sum = (struct point){ *known - 1,
			       sum->span.end ? span_around(sum->span, point->span) : point->span,
			       sum->value + point->value };
}

void load_vitals(const struct upload_key *key, const struct vitals *vitals, struct block *block)
{
	autovec u32_vec vital_of_series = vitals_identify(vitals);
	struct coarse_vitals coarse = {};

	vec_each(point, &vitals->points) {
		add_row(key, false, vitals, point, block);
		if (CPU_COUNT_VITALS >> *vec_grow_to(&vital_of_series, point->series) & 1)
			add_to_coarse_sum(&coarse, vitals, point);
	}
	vec_each(sum, &coarse.sums.points)
		add_row(key, true, &coarse.sums, sum, block);
	vitals_free(&coarse.sums);
	vec_free(&coarse.of_series);
}
