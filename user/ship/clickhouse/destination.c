/* ClickHouse itself can say which minutes it has, so this destination keeps no state on disk. */
#include "ship/clickhouse/destination.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/system/random.h"
#include "ship/clickhouse/bundles.h"
#include "ship/clickhouse/load.h"
#include "ship/clickhouse/rollups.h"

#define UPKEEP_INTERVAL HOUR
/* A rollup waits this long after its end, for its last minute to be finished and sent. */
#define ROLLUP_DELAY (30 * SECOND)

struct recorder_day {
	uint64_t recorder;
	int64_t start;
	int64_t rolled_until;
};

struct shipper {
	struct destination destination;
	const struct clickhouse_options *options;
	struct servers servers;
	struct load load;
	struct dict present;	       /* the IDs of the batch's minutes that the server has */
	VEC(struct recorder_day) days; /* the days that may still lack rollups */
	struct claims claims;	       /* for the batch, if it is of bundles */
	const char *path;	       /* of the file that is being read */
	int64_t next_upkeep;
	char *problem;
};

/*
 * Returns whether the server in use has had no problem. Otherwise it switches to the next server,
 * and forgets what it had learnt about the tables' contents.
 */
static bool is_well(struct shipper *shipper)
{
	struct servers *servers = &shipper->servers;

	shipper->destination.url = servers->used->url;
	if (!servers->used->problem)
		return true;
	SWAP(shipper->problem, servers->used->problem);
	clickhouse_forget_problem(servers->used);
	shipper->destination.problem = shipper->problem;
	servers->used =
		servers->used == &vec_last(&servers->all) ? servers->all.at : servers->used + 1;
	shipper->next_upkeep = 0;
	load_free(&shipper->load);
	return false;
}

static bool prepare(struct destination *destination)
{
	struct shipper *shipper = (struct shipper *)destination;

	if (monotonic_now() < shipper->next_upkeep)
		return true;
	shipper->next_upkeep = monotonic_now() + UPKEEP_INTERVAL;

	int64_t keep = schema_prepare(&shipper->servers, shipper->options->keep,
				      shipper->options->sends_bundles);

	destination->max_age = schema_expire(&shipper->servers, keep);
	return is_well(shipper);
}

static void note_day(struct shipper *shipper, const struct upload_key *key)
{
	struct recorder_day day = { key->recorder, key->start - key->start % DAY };

	for (size_t i = shipper->days.len; i--;) {
		struct recorder_day *known = &shipper->days.at[i];

		if (known->recorder == day.recorder && known->start == day.start) {
			known->rolled_until =
				key->start < known->rolled_until ? 0 : known->rolled_until;
			return;
		}
	}
	vec_push(&shipper->days, day);
}

static bool is_present(const struct shipper *shipper, uint64_t id)
{
	return dict_find(&shipper->present, &id, sizeof(id)) != DICT_MISSING;
}

static void ask_for(struct shipper *shipper, const u64_vec *recorders, struct time_span span)
{
	struct clickhouse *client = shipper->servers.used;
	autofree char *time = uploads_time_condition(span);

	clickhouse_attach(client, "recorders", recorders);

	autoanswer struct answer answer = clickhouse_select(
		client, "SELECT id FROM parts WHERE seconds = 60 AND recorder IN recorders AND %s",
		time);

	while (answer.rest.left)
		dict_add(&shipper->present, &(uint64_t){ answer_number(&answer) },
			 sizeof(uint64_t));
}

/*
 * Asks the server which of the batch's minutes it has. Returns each file's upload ID, or 0 for a
 * file such as a bundle, whose minutes are known only once it is read.
 */
static u64_vec survey(struct shipper *shipper, const struct file_batch *batch)
{
	struct time_span span = { INT64_MAX, 0 };
	autovec u64_vec recorders = {};
	u64_vec ids = {};

	for (size_t i = 0; i < batch->count; i++) {
		CLEANUP(metadata_free) struct metadata metadata = {};
		bool is_minute = batch->files[i].minute != MINUTE_UNKNOWN &&
				 chunk_peek(batch->files[i].path, &metadata) && !metadata.bundle;
		struct upload_key key =
			is_minute ? upload_key_of(&metadata) : (struct upload_key){};

		vec_push(&ids, key.id);
		if (!is_minute)
			continue;
		vec_push(&recorders, key.recorder);
		span = span_around(span, (struct time_span){ key.start, key.start + MINUTE });
		note_day(shipper, &key);
	}
	dict_free(&shipper->present);
	if (recorders.len)
		ask_for(shipper, &recorders, span);
	return ids;
}

static void send_load(struct shipper *shipper)
{
	uint64_t minutes = shipper->load.parts.row_count, samples = shipper->load.sample_count;

	load_send(&shipper->load, shipper->servers.used);
	if (shipper->servers.used->problem)
		return;
	shipper->destination.minutes_sent += minutes;
	shipper->destination.samples_sent += samples;
}

static void add_minute(void *context, struct chunk *chunk)
{
	struct shipper *shipper = context;
	struct upload_key key = upload_key_of(&chunk->metadata);

	if (claims_leave_out(&shipper->claims, shipper->path, &chunk->metadata)) {
		shipper->destination.minutes_skipped++;
		note_day(shipper, &key);
		chunk_free(chunk);
		return;
	}
	if (load_is_full(&shipper->load, &chunk->metadata))
		send_load(shipper);
	if (key.start / SECOND > UINT32_MAX - DAY / SECOND)
		log_warning("the minute of %s is past ClickHouse's calendar, so it is not sent",
			    time_text(key.start).text);
	else if (!is_present(shipper, key.id))
		load_add(&shipper->load, chunk);
	profile_intern(&shipper->present, key.id);
	note_day(shipper, &key);
	chunk_free(chunk);
}

static bool send_files(struct destination *destination, const struct file_batch *batch)
{
	struct shipper *shipper = (struct shipper *)destination;
	autovec u64_vec ids = survey(shipper, batch);

	if (shipper->options->sends_bundles)
		bundles_settle(shipper->servers.used, batch->files, batch->count, &shipper->claims);
	for (size_t i = 0; i < ids.len && !shipper->servers.used->problem; i++) {
		shipper->path = batch->files[i].path;
		if (is_present(shipper, ids.at[i]))
			destination->minutes_skipped++;
		else
			file_batch_read(batch, &batch->files[i], add_minute, shipper);
	}
	claims_free(&shipper->claims);
	send_load(shipper);
	return is_well(shipper);
}

static bool roll_up(struct destination *destination)
{
	struct shipper *shipper = (struct shipper *)destination;
	struct clickhouse *client = shipper->servers.used;
	int64_t until =
		(clock_read(CLOCK_REALTIME) - ROLLUP_DELAY) / upload_lengths[1] * upload_lengths[1];
	size_t kept = 0;

	vec_each(day, &shipper->days) {
		if (day->rolled_until < until)
			rollups_update(client, day->recorder, day->start, until);
		if (!client->problem)
			day->rolled_until = until;
		if (day->rolled_until < day->start + DAY)
			shipper->days.at[kept++] = *day;
	}
	shipper->days.len = kept;
	return is_well(shipper);
}

static void close_shipper(struct destination *destination)
{
	struct shipper *shipper = (struct shipper *)destination;

	vec_each(client, &shipper->servers.all)
		clickhouse_close(client);
	vec_free(&shipper->servers.all);
	load_free(&shipper->load);
	dict_free(&shipper->present);
	vec_free(&shipper->days);
	free(shipper->problem);
	free(shipper);
}

struct destination *clickhouse_destination(const struct clickhouse_options *options)
{
	struct shipper *shipper = must_calloc(1, sizeof(*shipper));
	struct servers *servers = &shipper->servers;

	*shipper = (struct shipper){ { "ClickHouse", NULL, prepare, send_files, roll_up,
				       close_shipper },
				     options,
				     { .cluster = options->cluster } };
	load_init(&shipper->load);
	vec_each(url, &options->urls) {
		if (!clickhouse_open(vec_grow_to(&servers->all, servers->all.len),
				     (struct http_server){ *url, options->credentials_path })) {
			close_shipper(&shipper->destination);
			return NULL;
		}
	}
	servers->used = servers->all.at + random_number() % servers->all.len;
	return &shipper->destination;
}
