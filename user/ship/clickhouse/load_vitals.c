#include "ship/clickhouse/load_vitals.h"

#include "source/core/grain.h"

/* An outline's series is named as CPU 0's. */
struct outline {
	struct vitals sums;
	u32_vec of_series; /* plus one */
};

static void add_row(const struct part_key *key, bool is_outline, const struct vitals *vitals,
		    const struct point *point, struct block *block)
{
	const struct series *series = vitals_series(vitals, point->series);
	bool is_text = series->kind == VITAL_IS_TEXT;

	part_key_add(key, block);
	block_add(block, is_outline);
	block_add_text(block, vitals_string(vitals, series->name));
	block_add_text(block, vitals_string(vitals, series->subject));
	block_add(block, series->kind, (point->span.start - key->start) / MILLISECOND,
		  (point->span.end - key->start) / MILLISECOND, is_text ? 0 : point->value);
	block_add_text(block, is_text ? vitals_string(vitals, point->value) : "");
}

static void add_to_outline(struct outline *outline, const struct vitals *vitals,
			   const struct point *point)
{
	uint32_t *known = vec_grow_to(&outline->of_series, point->series);

	if (!*known) {
		const struct series *series = vitals_series(vitals, point->series);
		autofree char *subject = must_asprintf(
			"0%s", strchrnul(vitals_string(vitals, series->subject), '/'));

		*known = 1 + vitals_add_series(&outline->sums, vitals_string(vitals, series->name),
					       subject, series->kind);
	}

	struct point *sum = vec_grow_to(&outline->sums.points, *known - 1);

	*sum = (struct point){ *known - 1,
			       sum->span.end ? span_around(sum->span, point->span) : point->span,
			       sum->value + point->value };
}

void load_vitals(const struct part_key *key, const struct vitals *vitals, struct block *block)
{
	autovec u32_vec vital_of_series = vitals_identify(vitals);
	struct outline outline = {};

	vec_each(point, &vitals->points) {
		add_row(key, false, vitals, point, block);
		if (CPU_COUNT_VITALS >> *vec_grow_to(&vital_of_series, point->series) & 1)
			add_to_outline(&outline, vitals, point);
	}
	vec_each(sum, &outline.sums.points)
		add_row(key, true, &outline.sums, sum, block);
	vitals_free(&outline.sums);
	vec_free(&outline.of_series);
}
