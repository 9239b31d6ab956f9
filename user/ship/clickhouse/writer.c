#include "ship/clickhouse/writer.h"

#include "base/log.h"
#include "ship/clickhouse/old_days.h"
#include "ship/clickhouse/pooling.h"
#include "ship/clickhouse/rollups.h"
#include "ship/clickhouse/schema.h"

#define UPKEEP_INTERVAL HOUR

bool writer_open(struct writer *writer, const struct clickhouse_options *options)
{
	writer->destination.name = "ClickHouse";
	writer->options = options;
	load_init(&writer->load);
	return servers_open(&writer->servers, options);
}

void writer_close(struct writer *writer)
{
	servers_close(&writer->servers);
	load_free(&writer->load);
	dict_free(&writer->present);
	agenda_free(&writer->agenda);
}

bool writer_is_well(struct writer *writer)
{
	writer->destination.url = writer->servers.used->url;
	writer->destination.problem = servers_take_problem(&writer->servers);
	if (!writer->destination.problem)
		return true;
	writer->next_upkeep = 0;
	load_free(&writer->load);
	return false;
}

bool writer_needs_upkeep(struct writer *writer)
{
	if (monotonic_now() < writer->next_upkeep)
		return false;
	writer->next_upkeep = monotonic_now() + UPKEEP_INTERVAL;
	clickhouse_greet(writer->servers.used);
	return true;
}

void writer_keep_up(struct writer *writer, enum fleet_table_number last)
{
	int64_t keep = schema_prepare(&writer->servers, writer->options, last);

	writer->destination.max_age = old_days_drop(&writer->servers, keep);
}

void writer_survey(struct writer *writer, const upload_key_vec *keys)
{
	struct clickhouse *client = writer->servers.used;
	struct time_span span = { INT64_MAX, 0 };
	autovec u64_vec recorders = {}, ids = {};

	dict_free(&writer->present);
	vec_each(key, keys) {
		if (!key->length)
			continue;
		vec_push(&recorders, key->recorder);
		vec_push(&ids, key->id);
		span = span_around(span, (struct time_span){ key->start, key->start + MINUTE });
		agenda_note(&writer->agenda, key->start);
	}
	if (!ids.len)
		return;

	autofree char *time = uploads_time_condition(span);

	clickhouse_attach(client, "recorders", &recorders);
	clickhouse_attach(client, "ids", &ids);

	autoanswer struct answer answer = clickhouse_select(
		client,
		"SELECT id FROM parts WHERE seconds = 60 AND recorder IN recorders AND %s AND id "
		"IN ids",
		time);

	while (answer.rest.left)
		dict_add(&writer->present, &(uint64_t){ answer_number(&answer) }, sizeof(uint64_t));
}

bool writer_has(const struct writer *writer, uint64_t id)
{
	return dict_find(&writer->present, &id, sizeof(id)) != DICT_MISSING;
}

void writer_add(struct writer *writer, struct chunk *minute)
{
	struct upload_key key = upload_key_of(&minute->metadata);

	if (load_is_full(&writer->load, &minute->metadata))
		writer_flush(writer);
	if (key.start / SECOND > UINT32_MAX - DAY / SECOND)
		log_warning("the minute of %s is past ClickHouse's calendar, so it is not stored",
			    time_text(key.start).text);
	else if (!writer_has(writer, key.id))
		load_add(&writer->load, minute);
	profile_intern(&writer->present, key.id);
	agenda_note(&writer->agenda, key.start);
}

void writer_flush(struct writer *writer)
{
	uint64_t minutes = writer->load.parts.row_count, samples = writer->load.sample_count;

	load_send(&writer->load, writer->servers.used);
	if (writer->servers.used->problem)
		return;
	writer->destination.minutes_sent += minutes;
	writer->destination.samples_sent += samples;
}

void writer_summarize(struct writer *writer, struct summary_request request)
{
	struct clickhouse *client = writer->servers.used;

	for (int level = 0; level < UPLOAD_LEVELS; level++) {
		autovec time_span_vec runs = agenda_due(&writer->agenda, level, request.quiet);

		vec_each(run, &runs) {
			bool is_done =
				!level || rollups_update(client, request.condition, level, *run);

			if (request.makes_pools)
				is_done &= pooling_update(client, request.condition, level, *run);
			if (!client->problem)
				agenda_settle(&writer->agenda, level, *run, is_done);
		}
	}
}
