/* Speaks the Connect protocol to push.v1.PusherService, whose push.proto has the field numbers. */
#include "ship/pyroscope/destination.h"

#include <xxhash.h>

#include "base/text.h"
#include "exchange/export/protobuf.h"
#include "exchange/export/recorded_span.h"
#include "ship/headers.h"
#include "ship/pyroscope/old_marks.h"
#include "ship/pyroscope/services.h"

/*
 * These follow Pyroscope's default limits. A profile takes half of its burst of 2 MiB at most, and
 * the age leaves a margin for it to ingest a minute.
 */
#define MAX_STACKS 16000
#define MAX_BYTES (1 << 20)
#define MAX_AGE (58 * MINUTE)

#define REQUEST_SERIES 1
#define SERIES_LABEL 1
#define SERIES_SAMPLE 2
#define LABEL_NAME 1
#define LABEL_VALUE 2
#define SAMPLE_PROFILE 1
#define SAMPLE_ID 2

/* With the others, these name the series as Pyroscope's older API, /ingest, did. */
#define SPY_LABEL "pyroscope_spy"
#define FIXED_LABELS "__name__=process_cpu,__delta__=false," SPY_LABEL "=flamelog"

struct service_parcel {
	struct parcel parcel;
	struct plain_profile profile;
};

/*
 * Some releases wrap an error so that its status is lost, and one status has several meanings, so
 * the words decide. Anything else may be temporary.
 */
static const struct {
	const char *words;
	enum verdict verdict;
} known_errors[] = {
	{ "exceeds the size limit", PIECE_TOO_LARGE },
	{ "exceeds the samples count limit", PIECE_TOO_LARGE },
	{ "larger than configured max", PIECE_TOO_LARGE },
	{ "push rate limit", PIECE_OVER_RATE },
	{ "series limit", PIECE_LATER },
	{ "usage group", PIECE_LATER },
	{ "ingestion window", PIECE_LATER }, /* one of the clocks may be wrong */
	{ "invalid_argument", PIECE_REFUSED },
};

/* `pairs` is KEY=VALUE,... up to its end or a brace. */
static void add_labels(struct buf *series, const char *pairs, const char *left_out)
{
	autofree char *text = must_asprintf("%.*s", (int)strcspn(pairs, "}"), pairs);

	for (char *rest = text, *value; (value = strsep(&rest, ","));) {
		const char *name = strsep(&value, "=");
		struct buf label = {};

		if (!value || streq(name, left_out))
			continue;
		protobuf_add_text(&label, LABEL_NAME, name);
		protobuf_add_text(&label, LABEL_VALUE, value);
		protobuf_add_message(series, SERIES_LABEL, &label);
	}
}

/* A profile that is sent again has the same UUID. */
static char *uuid_of(uint64_t key)
{
	uint64_t more = XXH3_64bits(&key, sizeof(key));

	return must_asprintf("%08lx-%04lx-8%03lx-8%03lx-%012lx", key >> 32, key >> 16 & 0xffff,
			     key & 0xfff, more & 0xfff, more >> 16);
}

static struct packed_piece pack(const struct parcel *parcel, struct piece piece)
{
	struct plain_profile profile = ((const struct service_parcel *)parcel)->profile;
	autofree char *id = uuid_of(piece.key);
	struct buf pprof = {}, sample = {}, series = {};
	struct packed_piece packed = {};

	profile.stacks += piece.first;
	profile.count = piece.count;
	/* Pyroscope would take two profiles with the same series and millisecond for duplicates. */
	profile.span.start += (int64_t)piece.number * MILLISECOND;
	profile.span.end = MAX(profile.span.end, profile.span.start);
	for (size_t i = 0; i < profile.count; i++)
		packed.samples += profile.stacks[i].amount.samples;
	packed.size = pprof_pack_plain(&profile, &pprof);
	protobuf_add_message(&sample, SAMPLE_PROFILE, &pprof);
	protobuf_add_text(&sample, SAMPLE_ID, id);
	add_labels(&series, FIXED_LABELS, "");
	add_labels(&series, strchr(parcel->name, '{') + 1, SPY_LABEL);
	protobuf_add_message(&series, SERIES_SAMPLE, &sample);
	protobuf_add_message(&packed.body, REQUEST_SERIES, &series);
	return packed;
}

static void send_minute(struct sender *sender, const struct chunk *chunk)
{
	const struct metadata *metadata = &chunk->metadata;
	CLEANUP(services_free) struct services services = {};

	if (!streq(metadata->unit, UNIT_OF_TIME))
		return;
	services_compute(chunk, &services);
	vec_each(stacks, &services.stacks) {
		const char *name = dict_key(&services.names, stacks - services.stacks.at);
		struct plain_profile profile = { &chunk->profile, stacks->at, stacks->len,
						 recorded_span(metadata), metadata->period };

		old_marks_skip_sent(sender->options, metadata, name, &profile);

		struct service_parcel service = { { name, profile.count, pack }, profile };

		sender_send(sender, &service.parcel);
	}
}

static enum verdict judge(struct http_reply *reply)
{
	if (http_succeeded(reply))
		return PIECE_TAKEN;
	if (reply->status == HTTP_TOO_LARGE)
		return PIECE_TOO_LARGE;
	for (size_t i = 0; i < ARRAY_SIZE(known_errors); i++)
		if (strstr(reply->body.at, known_errors[i].words))
			return known_errors[i].verdict;
	return SERVER_NOT_READY;
}

/*
 * An error is JSON, with a code and a message. The message quotes the labels, which may be long and
 * hold any words, so they are cut out.
 */
static void unwrap_error(struct buf *body)
{
	autojson json_t *error = json_loads(body->at ?: "", 0, NULL);
	const char *code, *message = "";

	if (json_unpack(error, "{ss s?s}", "code", &code, "message", &message))
		return;

	const char *labels = strchrnul(message, '{'), *last = strrchr(labels, '}');

	body->len = 0;
	buf_printf(body, "%s: %.*s%s%s", code, (int)(labels - message), message, last ? "..." : "",
		   last ? last + 1 : labels);
}

static const struct protocol protocol = {
	.name = "Pyroscope",
	.max_age = MAX_AGE,
	.max_items = MAX_STACKS,
	.max_bytes = MAX_BYTES,
	.send_minute = send_minute,
	.judge = judge,
};

struct destination *pyroscope_destination(const struct sender_options *options)
{
	struct sender *sender = sender_open(&protocol, options, "PYROSCOPE");

	if (!sender)
		return NULL;
	sender->request.path = "/push.v1.PusherService/Push";
	sender->request.unwrap_error = unwrap_error;
	headers_add(&sender->headers, "Content-Type", "application/proto");
	headers_add(&sender->headers, "Connect-Protocol-Version", "1");
	return &sender->destination;
}
