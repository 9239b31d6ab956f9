#include "compact/piece_sums.h"

/* Minutes are summed only if they agree in all that a selection tests or that gives a row meaning.
 */
static uint32_t number_of_settings(struct piece_sums *sums, const struct metadata *metadata)
{
	autofree char *labels = json_dumps(metadata->labels, JSON_SORT_KEYS);
	autofree char *facts = json_dumps(metadata->facts, JSON_SORT_KEYS);
	autobuf struct buf key = {};

	buf_printf(&key, "%s\n%s\n%s\n%s\n%s\n%s\n%d %ld\n", metadata->host, metadata->scope,
		   labels ?: "", facts ?: "", metadata->event, metadata->unit,
		   metadata->exact_counters, metadata->slice_ns);
	vec_each(event, &metadata->events)
		buf_printf(&key, "%s\n", event->text);
	vec_each(counter, &metadata->counters)
		buf_printf(&key, "\n%s %d %d", counter->name, !counter->enabled_ns,
			   !counter->running_ns);
	return dict_add(&sums->settings, key.at, key.len);
}

struct recording_sums *piece_sums_enter(struct piece_sums *sums, const struct metadata *metadata)
{
	struct recording_sums *recording =
		vec_grow_to(&sums->recordings, number_of_settings(sums, metadata));

	for (enum table_kind kind = 0; kind < TABLE_KIND_COUNT && !recording->metadata.slice_ns;
	     kind++)
		table_sums_init(&recording->tables[kind], kind, sums->span, metadata);
	metadata_merge(&recording->metadata, metadata);
	return recording;
}

void piece_sums_trim(struct piece_sums *sums)
{
	vec_each(recording, &sums->recordings) {
		for (enum table_kind kind = 0; kind < TABLE_KIND_COUNT; kind++) {
			if (table_sums_are_too_large(&recording->tables[kind]))
				sums->tables &= ~TABLE_BIT(kind);
			if (sums->tables & TABLE_BIT(kind))
				continue;

			struct piece_table table = table_sums_finish(&recording->tables[kind]);

			piece_table_free(&table);
		}
	}
}

void piece_sums_add_piece(struct piece_sums *sums, const struct piece *piece)
{
	sums->tables &= piece->tables;
	vec_each(recording, &piece->recordings) {
		struct recording_sums *to = piece_sums_enter(sums, &recording->metadata);

		for (enum table_kind kind = 0; kind < TABLE_KIND_COUNT; kind++)
			if (sums->tables & TABLE_BIT(kind))
				table_sums_add_table(&to->tables[kind], &recording->tables[kind],
						     piece->span.start);
	}
	piece_sums_trim(sums);
}

struct piece piece_sums_finish(struct piece_sums *sums)
{
	struct piece piece = { sums->span, sums->tables };

	vec_each(from, &sums->recordings) {
		struct recording *recording = vec_grow_to(&piece.recordings, piece.recordings.len);

		recording->metadata = from->metadata;
		for (enum table_kind kind = 0; kind < TABLE_KIND_COUNT; kind++)
			recording->tables[kind] = table_sums_finish(&from->tables[kind]);
	}
	vec_free(&sums->recordings);
	dict_free(&sums->settings);
	return piece;
}
