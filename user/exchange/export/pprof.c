/* The field numbers are those of google/pprof's profile.proto. */
#include "exchange/export/pprof.h"

#include "analysis/core/functions.h"
#include "base/gzip.h"
#include "base/log.h"
#include "base/text.h"
#include "exchange/export/format.h"
#include "exchange/export/protobuf.h"

#define GZIP_LEVEL 6

enum profile_field {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE,
	PROFILE_MAPPING,
	PROFILE_LOCATION,
	PROFILE_FUNCTION,
	PROFILE_STRING,
	PROFILE_TIME = 9,
	PROFILE_DURATION,
	PROFILE_PERIOD_TYPE,
	PROFILE_PERIOD,
	PROFILE_DEFAULT_TYPE = 14,
};

enum {
	TYPE_NAME = 1,
	TYPE_UNIT
};
enum {
	SAMPLE_LOCATIONS = 1,
	SAMPLE_VALUES,
	SAMPLE_LABEL
};
enum {
	LABEL_KEY = 1,
	LABEL_TEXT
};
enum {
	MAPPING_ID = 1,
	MAPPING_LIMIT = 3,
	MAPPING_FILE = 5,
	MAPPING_BUILD_ID,
	MAPPING_IS_NAMED
};
enum {
	LOCATION_ID = 1,
	LOCATION_MAPPING,
	LOCATION_ADDRESS,
	LOCATION_LINE
};
enum {
	LINE_FUNCTION = 1,
	LINE_NUMBER
};
enum {
	FUNCTION_ID = 1,
	FUNCTION_NAME,
	FUNCTION_FILE = 4
};

struct location_key {
	uint64_t address;
	uint32_t function, module, file, line;
};

struct encoder {
	const struct labelled_sums *sums;
	const struct profile *profile;
	struct function_table names;
	struct dict strings, mappings, locations, functions;
	struct buf out;
};

static void add_text(struct encoder *encoder, struct buf *message, unsigned field, const char *text)
{
	protobuf_add_number(message, field, dict_add_text(&encoder->strings, text));
}

/* Interns the key, and returns whether it is new. `id` gets its number, counting from 1. */
static bool is_new(struct dict *dict, const void *key, size_t size, uint32_t *id)
{
	uint32_t known = dict_count(dict);

	*id = 1 + dict_add(dict, key, size);
	return *id > known;
}

static void add_type(struct encoder *encoder, enum profile_field field, const char *name,
		     const char *unit)
{
	struct buf type = {};

	add_text(encoder, &type, TYPE_NAME, name);
	add_text(encoder, &type, TYPE_UNIT, unit);
	protobuf_add_message(&encoder->out, field, &type);
}

static uint32_t mapping_id(struct encoder *encoder, uint32_t number)
{
	const struct profile *profile = encoder->profile;
	const struct module *module = profile_module(profile, number);
	struct buf mapping = {};
	uint32_t id;

	if (!is_new(&encoder->mappings, &number, sizeof(number), &id))
		return id;
	protobuf_add_number(&mapping, MAPPING_ID, id);
	protobuf_add_number(&mapping, MAPPING_LIMIT, INT64_MAX);
	add_text(encoder, &mapping, MAPPING_FILE, profile_string(profile, module->path));
	add_text(encoder, &mapping, MAPPING_BUILD_ID, profile_string(profile, module->build_id));
	protobuf_add_number(&mapping, MAPPING_IS_NAMED, true);
	protobuf_add_message(&encoder->out, PROFILE_MAPPING, &mapping);
	return id;
}

static uint32_t function_id(struct encoder *encoder, const struct location_key *location)
{
	uint32_t key[] = { function_at(&encoder->names, location->function)->name, location->file };
	struct buf function = {};
	uint32_t id;

	if (!is_new(&encoder->functions, key, sizeof(key), &id))
		return id;
	protobuf_add_number(&function, FUNCTION_ID, id);
	add_text(encoder, &function, FUNCTION_NAME, function_string(&encoder->names, key[0]));
	add_text(encoder, &function, FUNCTION_FILE, profile_string(encoder->profile, key[1]));
	protobuf_add_message(&encoder->out, PROFILE_FUNCTION, &function);
	return id;
}

static uint32_t location_id(struct encoder *encoder, struct location_key key)
{
	struct buf location = {}, line = {};
	uint32_t id;

	if (!is_new(&encoder->locations, &key, sizeof(key), &id))
		return id;
	protobuf_add_number(&line, LINE_FUNCTION, function_id(encoder, &key));
	protobuf_add_number(&line, LINE_NUMBER, key.line);
	protobuf_add_number(&location, LOCATION_ID, id);
	protobuf_add_number(&location, LOCATION_MAPPING, mapping_id(encoder, key.module));
	protobuf_add_number(&location, LOCATION_ADDRESS, key.address);
	protobuf_add_message(&location, LOCATION_LINE, &line);
	protobuf_add_message(&encoder->out, PROFILE_LOCATION, &location);
	return id;
}

static void add_label(struct encoder *encoder, struct buf *sample, const char *key,
		      const char *text)
{
	struct buf label = {};

	if (!*text)
		return;
	add_text(encoder, &label, LABEL_KEY, key);
	add_text(encoder, &label, LABEL_TEXT, text);
	protobuf_add_message(sample, SAMPLE_LABEL, &label);
}

static void add_labels(struct encoder *encoder, struct buf *sample, const struct label_set *set)
{
	autofree char *pid = must_asprintf("%.0u", set->pid);

	for (int i = 0; i < SAMPLE_LABEL_COUNT; i++)
		add_label(encoder, sample,
			  i < ID_FIELD_COUNT ? identity_field_name(i)
			  : i == SAMPLE_HOST ? "host"
					     : "cgroup",
			  dict_key(&encoder->sums->strings, set->strings[i]));
	add_label(encoder, sample, "pid", pid);
}

static void add_locations(struct encoder *encoder, struct buf *sample,
			  const struct labelled_key *key, size_t root)
{
	const struct profile *profile = encoder->profile;
	struct stack stack = profile_stack(profile, key->stack);
	struct buf locations = {};

	for (size_t depth = stack.depth; depth-- > MIN(stack.depth - 1, root);) {
		struct site site = depth + 1 == stack.depth ? key->site : (struct site){};

		buf_add_uleb(
			&locations,
			location_id(encoder,
				    (struct location_key){
					    site.address,
					    function_of(&encoder->names, stack, depth),
					    profile_frame(profile, stack.frames[depth])->module,
					    site.file, site.line }));
	}
	protobuf_add_message(sample, SAMPLE_LOCATIONS, &locations);
}

/* `values` holds the sample's values, already encoded. */
static void add_sample(struct encoder *encoder, const struct labelled_key *key, struct buf *values)
{
	const struct profile *profile = encoder->profile;
	struct stack stack = profile_stack(profile, key->stack);
	struct buf sample = {};

	add_locations(encoder, &sample, key, 1);
	protobuf_add_message(&sample, SAMPLE_VALUES, values);
	add_label(encoder, &sample, "comm", profile_frame_text(profile, stack.frames[0]));
	add_labels(encoder, &sample, dict_key(&encoder->sums->label_sets, key->labels));
	protobuf_add_message(&encoder->out, PROFILE_SAMPLE, &sample);
}

static void add_samples(struct encoder *encoder, const struct totals *totals, const char *weight)
{
	const struct labelled_sums *sums = encoder->sums;
	const char *own = totals_own_weight(totals);
	const char *unit = weight_is_time(own) ? UNIT_OF_TIME : "count", *chosen = own;
	bool has_own = !streq(own, WEIGHT_SAMPLES);
	autovec u32_vec counters = {};

	add_type(encoder, PROFILE_SAMPLE_TYPE, WEIGHT_SAMPLES, "count");
	if (has_own)
		add_type(encoder, PROFILE_SAMPLE_TYPE, own, unit);
	for (uint32_t i = 0; i < sums->counts.len; i++) {
		const char *name = dict_key(&sums->counter_names, i);

		if (streq(name, own))
			continue;
		add_type(encoder, PROFILE_SAMPLE_TYPE, name, "count");
		vec_push(&counters, i);
		chosen = strcasecmp(name, weight) ? chosen : name;
	}
	add_text(encoder, &encoder->out, PROFILE_DEFAULT_TYPE,
		 streq(weight, WEIGHT_SAMPLES) ? weight : chosen);
	add_type(encoder, PROFILE_PERIOD_TYPE, own, unit);
	for (uint32_t key = 0; key < sums->amounts.len; key++) {
		struct buf values = {};

		buf_add_uleb(&values, sums->amounts.at[key].samples);
		if (has_own)
			buf_add_uleb(&values, sums->amounts.at[key].weight);
		vec_each(counter, &counters) {
			const u64_vec *counts = &sums->counts.at[*counter];

			buf_add_uleb(&values, key < counts->len ? counts->at[key] : 0);
		}
		add_sample(encoder, dict_key(&sums->keys, key), &values);
	}
}

/* Frees the encoder, and returns the size before compression. */
static size_t finish(struct encoder *encoder, struct time_span span, uint64_t period,
		     struct buf *out)
{
	protobuf_add_number(&encoder->out, PROFILE_TIME, span.start);
	protobuf_add_number(&encoder->out, PROFILE_DURATION, span_length(span));
	protobuf_add_number(&encoder->out, PROFILE_PERIOD, period);
	for (uint32_t i = 0; i < dict_count(&encoder->strings); i++)
		protobuf_add_bytes(&encoder->out, PROFILE_STRING, dict_key(&encoder->strings, i),
				   dict_key_size(&encoder->strings, i));

	size_t size = gzip_pack(&encoder->out, GZIP_LEVEL, out) ? encoder->out.len : SIZE_MAX;

	function_table_free(&encoder->names);
	dict_free(&encoder->strings);
	dict_free(&encoder->mappings);
	dict_free(&encoder->locations);
	dict_free(&encoder->functions);
	free(encoder->out.at);
	return size;
}

static int write_pprof(const struct export_input *input, FILE *out)
{
	const struct totals *totals = input->totals;
	const struct coverage *coverage = &totals->coverage;
	struct encoder encoder = { input->labelled, &totals->profile, { &totals->profile } };
	struct time_span span = coverage->recorded;
	autobuf struct buf packed = {};

	span.end = span.start + coverage_time_in(coverage, span);
	dict_add_text(&encoder.strings, "");
	add_samples(&encoder, totals, input->weight);
	if (finish(&encoder, span, coverage->minutes.period, &packed) == SIZE_MAX)
		return fail(EFBIG, "the profile is too large for pprof. Select less");
	fwrite(packed.at, 1, packed.len, out);
	return 0;
}

const struct export_format pprof_format = {
	.name = "pprof",
	.title = "pprof",
	.extensions = { ".pb.gz", ".pprof" },
	.is_binary = true,
	.needs_labels = true,
	.download_name = "profile.pb.gz",
	.content_type = "application/gzip",
	.write = write_pprof,
};

size_t pprof_pack_plain(const struct plain_profile *plain, struct buf *out)
{
	struct encoder encoder = { NULL, plain->profile, { plain->profile } };

	dict_add_text(&encoder.strings, "");
	add_type(&encoder, PROFILE_SAMPLE_TYPE, WEIGHT_SAMPLES, "count");
	add_type(&encoder, PROFILE_SAMPLE_TYPE, WEIGHT_CPU, UNIT_OF_TIME);
	add_type(&encoder, PROFILE_PERIOD_TYPE, WEIGHT_CPU, UNIT_OF_TIME);
	for (size_t i = 0; i < plain->count; i++) {
		const struct stack_amount *sum = &plain->stacks[i];
		struct buf sample = {}, values = {};

		buf_add_uleb(&values, sum->amount.samples);
		buf_add_uleb(&values, sum->amount.weight);
		add_locations(&encoder, &sample, &(struct labelled_key){ .stack = sum->stack }, 0);
		protobuf_add_message(&sample, SAMPLE_VALUES, &values);
		protobuf_add_message(&encoder.out, PROFILE_SAMPLE, &sample);
	}
	return finish(&encoder, plain->span, plain->period, out);
}
