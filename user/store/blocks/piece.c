#include "store/blocks/piece.h"

#include "base/clock.h"

int64_t table_resolution(enum table_kind kind, int64_t piece_length)
{
	bool is_fine = kind == TABLE_COARSE || kind == TABLE_STEAL;

	if (kind == TABLE_SIGNALS)
		return SECOND;
	if (kind == TABLE_STACKS && piece_length < HOUR)
		return MINUTE;
	if (!is_fine && kind != TABLE_HOST_VITALS && kind != TABLE_CGROUP_VITALS)
		return piece_length;
	if (piece_length < HOUR)
		return is_fine ? SECOND : MINUTE;
	if (piece_length == HOUR)
		return is_fine ? MINUTE : 10 * MINUTE;
	if (piece_length < DAY)
		return is_fine ? 10 * MINUTE : HOUR;
	return is_fine ? HOUR : DAY;
}

int64_t counters_resolution(enum table_kind kind, int64_t piece_length)
{
	return kind == TABLE_STACKS ? piece_length
				    : MAX(table_resolution(kind, piece_length),
					  table_has_rows(kind) ? MINUTE : 0);
}

static bool table_has_vital(enum table_kind kind, enum vital vital)
{
	enum vital_scope scope = vital_families[vital].scope;

	switch (kind) {
	case TABLE_STEAL:
		return vital == VITAL_CPU_STEAL;
	case TABLE_HOST_VITALS:
		return scope <= OF_CPU;
	case TABLE_CGROUP_VITALS:
		return scope == OF_CGROUP;
	case TABLE_TASK_VITALS:
		return vital >= VITAL_ID_UNIT && vital < VITAL_UNKNOWN;
	default:
		return false;
	}
}

uint64_t table_vitals(enum table_kind kind)
{
	uint64_t vitals = 0;

	for (enum vital vital = 0; vital < VITAL_COUNT; vital++)
		vitals |= (uint64_t)table_has_vital(kind, vital) << vital;
	return vitals;
}

void piece_table_free(struct piece_table *table)
{
	vec_free(&table->tasks);
	vec_free(&table->rows);
	vec_free(&table->counter_values);
	vitals_free(&table->vitals);
	tracks_free(&table->tracks);
}

void piece_free(struct piece *piece)
{
	vec_each(recording, &piece->recordings) {
		metadata_free(&recording->metadata);
		for (enum table_kind kind = 0; kind < TABLE_KIND_COUNT; kind++)
			piece_table_free(&recording->tables[kind]);
	}
	vec_free(&piece->recordings);
}
