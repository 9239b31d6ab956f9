/*
 * Back ends expect CPU profiles to count samples, with one timestamp for each, and multiply by the
 * period. So a process gets a profile for each period, and both its samples and its time are exact.
 * Other weights have no period, and are written as values.
 */
#include "exchange/export/otlp_profiles.h"

#include <xxhash.h>

#include "analysis/core/services.h"
#include "base/text.h"
#include "exchange/export/otlp_resource.h"
#include "exchange/export/protobuf.h"

#define DATA_RESOURCE_PROFILES 1
#define DATA_DICTIONARY 2
#define RESOURCE_PROFILES_RESOURCE 1
#define RESOURCE_PROFILES_SCOPES 2
#define SCOPE_PROFILES_SCOPE 1
#define SCOPE_PROFILES_PROFILE 2
#define SCOPE_NAME 1
#define PROFILE_SAMPLE_TYPE 1
#define PROFILE_SAMPLE 2
#define PROFILE_TIME 3
#define PROFILE_DURATION 4
#define PROFILE_PERIOD_TYPE 5
#define PROFILE_PERIOD 6
#define PROFILE_ID 7
#define TYPE_NAME 1
#define TYPE_UNIT 2
#define SAMPLE_STACK 1
#define SAMPLE_ATTRIBUTES 2
#define SAMPLE_VALUES 4
#define SAMPLE_TIMES 5

/* Beyond these, which only imported sums reach, CPU time is written as values too. */
#define MAX_PERIODS 256
#define MAX_SAMPLES_IN_ROW 10000
#define MAX_SAMPLES 16000000

/* `amount` samples of this period, or else a weight if the period is 0. */
struct observation {
	uint32_t resource, stack, thread, tid;
	uint64_t period, amount;
	int64_t time;
};

struct encoder {
	struct otlp_dictionary *dictionary;
	const struct otlp_rows *rows;
	struct service_table services;
	struct dict resources; /* their messages */
	struct dict resource_keys, stack_keys;
	u32_vec resource_of_key, stack_of_key;
	VEC(struct observation) observations;
	uint64_t profile_count;
};

static bool can_count_samples(const struct otlp_rows *rows)
{
	CLEANUP(dict_free) struct dict periods = {};
	uint64_t samples = 0;

	if (!streq(rows->weight, WEIGHT_CPU))
		return false;
	for (size_t i = 0; i < rows->count; i++) {
		struct amount amount = rows->at[i].amount;

		if (!amount.weight)
			continue;
		samples += amount.samples;
		if (!amount.samples || amount.samples > MIN(amount.weight, MAX_SAMPLES_IN_ROW) ||
		    profile_intern(&periods, (uint64_t){ amount.weight / amount.samples }) >=
			    MAX_PERIODS)
			return false;
	}
	return samples <= MAX_SAMPLES;
}

static uint32_t resource_of(struct encoder *encoder, const struct row *row)
{
	const struct row_filter *minute = encoder->rows->minute;
	uint32_t key[] = { row->task, service_of_row(&encoder->services, minute, row) };
	uint32_t *known = vec_grow_to(&encoder->resource_of_key,
				      dict_add(&encoder->resource_keys, key, sizeof(key)));

	if (!*known) {
		autobuf struct buf resource =
			otlp_resource(minute, profile_task(minute->profile, row->task),
				      service_table_name(&encoder->services, key[1]));

		*known = 1 + dict_add(&encoder->resources, resource.at ?: "", resource.len);
	}
	return *known - 1;
}

static uint32_t stack_of(struct encoder *encoder, const struct row *row)
{
	uint32_t key[] = { row->stack, row->site };
	uint32_t *known = vec_grow_to(&encoder->stack_of_key,
				      dict_add(&encoder->stack_keys, key, sizeof(key)));

	*known = *known ?: otlp_stack(encoder->dictionary, row);
	return *known;
}

static void add_observation(struct encoder *encoder, struct observation observation,
			    uint64_t period, uint64_t amount)
{
	observation.period = period;
	observation.amount = amount;
	if (amount)
		vec_push(&encoder->observations, observation);
}

static void observe(struct encoder *encoder, const struct selected_row *selected, bool counts)
{
	const struct otlp_rows *rows = encoder->rows;
	const struct profile *profile = rows->minute->profile;
	const struct row *row = selected->row;
	uint64_t samples = selected->amount.samples, weight = selected->amount.weight;
	int64_t time = row_filter_slice(rows->minute, row).start;
	struct observation observation = {
		resource_of(encoder, row),
		stack_of(encoder, row),
		profile_frame(profile, profile_stack(profile, row->stack).frames[0])->text,
		profile_task(profile, row->task)->tid,
		.time = MAX(MIN(time, rows->span.end - 1), rows->span.start),
	};

	if (!counts || !samples) {
		add_observation(encoder, observation, 0, weight);
		return;
	}
	/* If the rate changed within the slice, two periods a nanosecond apart keep the sum. */
	add_observation(encoder, observation, weight / samples, samples - weight % samples);
	add_observation(encoder, observation, weight / samples + 1, weight % samples);
}

static int compare_profiles(const struct observation *a, const struct observation *b)
{
	return COMPARE(a->resource, b->resource) ?: COMPARE(a->period, b->period);
}

static int compare_samples(const struct observation *a, const struct observation *b)
{
	int threads = COMPARE(a->tid, b->tid) ?: COMPARE(a->thread, b->thread);

	return compare_profiles(a, b) ?: threads ?: COMPARE(a->stack, b->stack);
}

static int compare_observations(const void *left, const void *right, void *context)
{
	const struct observation *a = left, *b = right;

	return compare_samples(a, b) ?: COMPARE(a->time, b->time) ?: COMPARE(a->amount, b->amount);
}

static void add_type(struct encoder *encoder, struct buf *profile, unsigned field,
		     const char *weight)
{
	struct buf type = {};

	protobuf_add_number(&type, TYPE_NAME, otlp_string(encoder->dictionary, weight));
	protobuf_add_number(
		&type, TYPE_UNIT,
		otlp_string(encoder->dictionary, weight_is_time(weight) ? UNIT_OF_TIME : "count"));
	protobuf_add_message(profile, field, &type);
}

/* This and the two functions below take observations from `first` on, and return the next one. */
static size_t add_sample(struct encoder *encoder, size_t first, struct buf *profile)
{
	struct otlp_dictionary *dictionary = encoder->dictionary;
	const struct observation *all = encoder->observations.at, *own = all + first;
	const char *thread = profile_string(dictionary->profile, own->thread);
	struct buf sample = {}, attributes = {}, values = {}, times = {};
	size_t next = first;

	buf_add_uleb(&attributes,
		     otlp_attribute(dictionary, "thread.name", otlp_text_value(thread)));
	if (own->tid)
		buf_add_uleb(&attributes,
			     otlp_attribute(dictionary, "thread.id", otlp_number_value(own->tid)));
	for (; next < encoder->observations.len && !compare_samples(own, all + next); next++) {
		for (uint64_t i = 0; i < (own->period ? all[next].amount : 1); i++)
			buf_add(&times, &all[next].time, sizeof(int64_t));
		if (!own->period)
			buf_add_uleb(&values, all[next].amount);
	}
	protobuf_add_number(&sample, SAMPLE_STACK, own->stack);
	protobuf_add_message(&sample, SAMPLE_ATTRIBUTES, &attributes);
	if (values.at)
		protobuf_add_message(&sample, SAMPLE_VALUES, &values);
	protobuf_add_message(&sample, SAMPLE_TIMES, &times);
	protobuf_add_message(profile, PROFILE_SAMPLE, &sample);
	return next;
}

/* A profile that is sent again has the same ID, so that a back end can drop the copy. */
static void add_id(struct encoder *encoder, struct buf *profile)
{
	const struct otlp_rows *rows = encoder->rows;
	autofree char *place = must_asprintf("%s %td %lu", rows->minute->metadata->id,
					     rows->at->row - rows->minute->profile->rows.at,
					     encoder->profile_count++);
	XXH128_hash_t id =
		XXH3_128bits_withSeed(profile->at, profile->len, XXH3_64bits(place, strlen(place)));

	protobuf_add_bytes(profile, PROFILE_ID, &id, sizeof(id));
}

static size_t add_profile(struct encoder *encoder, size_t first, struct buf *scope_profiles)
{
	const struct otlp_rows *rows = encoder->rows;
	const struct observation *all = encoder->observations.at, *own = all + first;
	struct buf profile = {};
	size_t next = first;

	add_type(encoder, &profile, PROFILE_SAMPLE_TYPE,
		 own->period ? WEIGHT_SAMPLES : rows->weight);
	while (next < encoder->observations.len && !compare_profiles(own, all + next))
		next = add_sample(encoder, next, &profile);
	protobuf_add_fixed64(&profile, PROFILE_TIME, rows->span.start);
	protobuf_add_number(&profile, PROFILE_DURATION, span_length(rows->span));
	if (own->period) {
		add_type(encoder, &profile, PROFILE_PERIOD_TYPE, WEIGHT_CPU);
		protobuf_add_number(&profile, PROFILE_PERIOD, own->period);
	}
	add_id(encoder, &profile);
	protobuf_add_message(scope_profiles, SCOPE_PROFILES_PROFILE, &profile);
	return next;
}

static size_t add_resource(struct encoder *encoder, size_t first, struct buf *message)
{
	const struct observation *all = encoder->observations.at;
	uint32_t resource = all[first].resource;
	struct buf resource_profiles = {}, scope_profiles = {}, scope = {};
	size_t next = first;

	protobuf_add_text(&scope, SCOPE_NAME, "flamelog");
	protobuf_add_message(&scope_profiles, SCOPE_PROFILES_SCOPE, &scope);
	while (next < encoder->observations.len && all[next].resource == resource)
		next = add_profile(encoder, next, &scope_profiles);
	protobuf_add_bytes(&resource_profiles, RESOURCE_PROFILES_RESOURCE,
			   dict_key(&encoder->resources, resource),
			   dict_key_size(&encoder->resources, resource));
	protobuf_add_message(&resource_profiles, RESOURCE_PROFILES_SCOPES, &scope_profiles);
	protobuf_add_message(message, DATA_RESOURCE_PROFILES, &resource_profiles);
	return next;
}

void otlp_add_profiles(struct otlp_dictionary *dictionary, const struct otlp_rows *rows,
		       struct buf *message)
{
	struct encoder encoder = { dictionary, rows };
	bool counts = can_count_samples(rows);

	for (size_t i = 0; i < rows->count; i++)
		if (rows->at[i].amount.weight)
			observe(&encoder, &rows->at[i], counts);
	vec_sort(&encoder.observations, compare_observations, NULL);
	for (size_t next = 0; next < encoder.observations.len;)
		next = add_resource(&encoder, next, message);
	service_table_free(&encoder.services);
	dict_free(&encoder.resources);
	dict_free(&encoder.resource_keys);
	dict_free(&encoder.stack_keys);
	vec_free(&encoder.resource_of_key);
	vec_free(&encoder.stack_of_key);
	vec_free(&encoder.observations);
}

void otlp_add_dictionary(const struct otlp_dictionary *dictionary, struct buf *message)
{
	struct buf tables = otlp_dictionary_encode(dictionary);

	protobuf_add_message(message, DATA_DICTIONARY, &tables);
}
