#include "ship/otlp/destination.h"

#include "base/gzip.h"
#include "base/log.h"
#include "base/text.h"
#include "exchange/export/otlp_profiles.h"
#include "exchange/export/protobuf.h"
#include "exchange/export/recorded_span.h"
#include "ship/headers.h"
#include "ship/otlp/settings.h"

/* A Collector may pass a request on by gRPC, whose usual limit is 4 MiB, with more attributes. */
#define MAX_BYTES (3 << 20)
#define MAX_ROWS 25000 /* so many usually fit, which spares encoding them twice */
#define GZIP_LEVEL 3
#define MAX_MESSAGE_BYTES 400

#define RESPONSE_PARTIAL_SUCCESS 1
#define PARTIAL_REJECTED 1
#define PARTIAL_MESSAGE 2
#define STATUS_MESSAGE 2

struct minute_parcel {
	struct parcel parcel;
	struct otlp_rows rows;
	bool is_plain;
};

static struct packed_piece pack(const struct parcel *parcel, struct piece piece)
{
	const struct minute_parcel *minute = (const struct minute_parcel *)parcel;
	struct otlp_rows rows = minute->rows;
	CLEANUP(otlp_dictionary_free) struct otlp_dictionary dictionary;
	autobuf struct buf message = {};
	struct packed_piece packed = {};

	rows.at += piece.first;
	rows.count = piece.count;
	for (size_t i = 0; i < rows.count; i++)
		packed.samples += rows.at[i].amount.samples;
	otlp_dictionary_init(&dictionary, rows.minute->profile);
	otlp_add_profiles(&dictionary, &rows, &message);
	otlp_add_dictionary(&dictionary, &message);
	packed.size = message.len;
	if (minute->is_plain)
		SWAP(packed.body, message);
	else if (!gzip_pack(&message, GZIP_LEVEL, &packed.body))
		packed.size = SIZE_MAX;
	return packed;
}

static void send_minute(struct sender *sender, const struct chunk *chunk)
{
	const struct metadata *metadata = &chunk->metadata;
	CLEANUP(row_filter_free)
	struct row_filter minute = { .profile = &chunk->profile, .metadata = metadata };
	const char *weight = streq(metadata->unit, UNIT_OF_TIME) ? WEIGHT_CPU : metadata->event;
	autovec selected_rows rows = {};

	owners_load(&minute.owners, &chunk->profile.vitals);
	vec_each(row, &chunk->profile.rows)
		if (row->weight)
			vec_push(&rows,
				 (struct selected_row){ row, { row->samples, row->weight } });

	struct minute_parcel parcel = {
		{ "", rows.len, pack },
		{ &minute, rows.at, rows.len, weight, recorded_span(metadata) },
		sender->sends_plain,
	};

	sender_send(sender, &parcel.parcel);
}

/* An error comes as a Status message, unless it is a proxy's. */
static void unwrap_status(struct buf *body)
{
	struct cursor text = protobuf_find(cursor_over(body->at, body->len), STATUS_MESSAGE);

	if (!text.left)
		return;
	memmove(body->at, text.at, text.left);
	buf_truncate(body, text.left);
}

static enum verdict judge_success(struct buf *body)
{
	struct cursor partial =
		protobuf_find(cursor_over(body->at, body->len), RESPONSE_PARTIAL_SUCCESS);
	struct cursor count = protobuf_find(partial, PARTIAL_REJECTED),
		      text = protobuf_find(partial, PARTIAL_MESSAGE);
	uint64_t rejected = cursor_uleb(&count);
	char safe[MAX_MESSAGE_BYTES];

	text_escape(safe, sizeof(safe), (const char *)text.at, text.left);
	if (!rejected && *safe)
		log_warning("the OTLP server says: %s", safe);
	body->len = 0;
	buf_printf(body, "%lu profile%s, for good%s%s", rejected, plural(rejected),
		   *safe ? ": " : "", safe);
	return rejected ? PIECE_PARTLY_TAKEN : PIECE_TAKEN;
}

static enum verdict judge(struct http_reply *reply)
{
	if (http_succeeded(reply))
		return judge_success(&reply->body);
	switch (reply->status) {
	/* The protocol lets a client try again after these, and after no others. */
	case 0:
	case HTTP_TOO_MANY_REQUESTS:
	case HTTP_BAD_GATEWAY:
	case HTTP_UNAVAILABLE:
	case HTTP_GATEWAY_TIMEOUT:
		return SERVER_NOT_READY;
	case HTTP_TOO_LARGE:
		return PIECE_TOO_LARGE;
	default:
		/* The Collector says this with 400. */
		return strstr(reply->body.at, "request body too large") ? PIECE_TOO_LARGE
									: PIECE_REFUSED;
	}
}

static const struct protocol protocol = {
	.name = "the OTLP server",
	.max_items = MAX_ROWS,
	.max_bytes = MAX_BYTES,
	.send_minute = send_minute,
	.judge = judge,
};

struct destination *otlp_destination(const struct sender_options *options)
{
	struct sender *sender = sender_open(&protocol, options, "OTLP");

	if (!sender)
		return NULL;
	sender->request.path = "/v1development/profiles";
	sender->request.unwrap_error = unwrap_status;
	if (!otlp_settings_apply(sender)) {
		sender->destination.close(&sender->destination);
		return NULL;
	}
	headers_add(&sender->headers, "Content-Type", "application/x-protobuf");
	headers_add(&sender->headers, "otlp-profiles-development-version",
		    OTLP_DEVELOPMENT_VERSION);
	if (!sender->sends_plain)
		headers_add(&sender->headers, "Content-Encoding", "gzip");
	return &sender->destination;
}
