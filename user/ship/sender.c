#include "ship/sender.h"

#include <signal.h>
#include <xxhash.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "ship/headers.h"

#define PATIENCE_SECONDS 30
#define MAX_REPLY_BYTES (4 << 20)
/* A server that calls less than this too large is broken, and more halving would not help. */
#define LEAST_LIMIT (4 << 10)
/* Halves repeat their names, so halving less than this would only add to a busy server's load. */
#define LEAST_BURST (128 << 10)
#define LOWERED_LIMIT_LIFE HOUR

/* What the ledger says of a piece. Each is added to the piece's key. */
enum mark {
	MARK_TAKEN,
	MARK_SPLIT,
	MARK_UNDER_WAY,
};

static bool has_key(const struct dict *keys, uint64_t key)
{
	return dict_find(keys, &key, sizeof(key)) != DICT_MISSING;
}

static uint64_t key_of_minute(const struct metadata *metadata)
{
	return XXH3_64bits(metadata->id, strlen(metadata->id));
}

static bool is_noted(struct sender *sender, uint64_t key)
{
	vec_push(&sender->entries, key);
	return ledger_has(sender->destination.ledger, sender->metadata->minute, key);
}

static bool note(struct sender *sender, uint64_t key)
{
	bool has_failed = ledger_add(sender->destination.ledger, sender->metadata->minute, key);

	sender->must_stop |= has_failed;
	return !has_failed;
}

static void put_off(struct sender *sender, const struct http_reply *reply, bool must_stop)
{
	struct destination *destination = &sender->destination;

	free(sender->problem);
	destination->problem = sender->problem = must_strdup(reply->body.at);
	destination->least_wait = MAX(destination->least_wait, reply->retry_after);
	sender->must_stop |= must_stop || reply->retry_after;
	sender->is_whole = false;
}

/* A whole backlog may be refused for one reason, so a reason is not repeated within a round. */
static void tell_of_refusal(struct sender *sender, const char *what, const char *why)
{
	sender->destination.refusals++;
	if (sender->last_refusal && streq(sender->last_refusal, why))
		return;
	free(sender->last_refusal);
	sender->last_refusal = must_strdup(why);
	log_warning("%s has refused %s of %s: %s", sender->destination.name, what,
		    time_text(sender->metadata->minute).text, why);
}

static void warn_of_doubt(const struct sender *sender)
{
	log_warning("%s may have taken samples of %s without saying so. They are sent again, and "
		    "could count twice",
		    sender->destination.name, time_text(sender->metadata->minute).text);
}

static enum verdict judge(struct sender *sender, struct piece piece, size_t size,
			  struct http_reply *reply)
{
	if (http_succeeded(reply) && reply->is_web_page) {
		reply->body.len = 0;
		buf_add_text(&reply->body, "the answer is a web page, so the URL may be wrong");
		return SERVER_NOT_READY;
	}

	enum verdict verdict = sender->protocol->judge(reply);

	if (verdict == PIECE_OVER_RATE) {
		/* Only if a wait has not helped can the size be at fault. */
		bool is_again = sender->over_rate == piece.key;

		sender->over_rate = piece.key;
		return is_again && size > LEAST_BURST && piece.count > 1 ? PIECE_TOO_LARGE
									 : SERVER_NOT_READY;
	}
	if (verdict == PIECE_TOO_LARGE && size < LEAST_LIMIT)
		return SERVER_NOT_READY;
	return verdict == PIECE_TOO_LARGE && piece.count == 1 ? PIECE_REFUSED : verdict;
}

static void settle(struct sender *sender, struct piece piece, const struct packed_piece *packed,
		   enum verdict verdict, const struct http_reply *reply)
{
	struct destination *destination = &sender->destination;

	if (verdict == PIECE_TAKEN || verdict == PIECE_PARTLY_TAKEN) {
		if (!note(sender, piece.key + MARK_TAKEN))
			profile_intern(&sender->unnoted, piece.key);
		if (verdict == PIECE_PARTLY_TAKEN)
			tell_of_refusal(sender, "a part", reply->body.at);
		destination->samples_sent += packed->samples;
		destination->has_advanced = sender->has_sent = true;
	} else if (verdict == PIECE_TOO_LARGE) {
		sender->lowered_limit = packed->size * 3 / 4;
		sender->lowered_until = monotonic_now() + LOWERED_LIMIT_LIFE;
	} else if (verdict == PIECE_REFUSED) {
		tell_of_refusal(sender, "samples", reply->body.at);
		profile_intern(&sender->refused, piece.key);
		sender->is_whole = false;
	} else {
		if (reply->was_sent && (!reply->status || reply->status == HTTP_BAD_GATEWAY ||
					reply->status == HTTP_GATEWAY_TIMEOUT))
			warn_of_doubt(sender);
		put_off(sender, reply, verdict == SERVER_NOT_READY);
	}
}

static enum verdict post(struct sender *sender, struct piece piece,
			 const struct packed_piece *packed)
{
	CLEANUP(http_request_free) struct http_request request = sender->request;
	enum verdict verdict = SERVER_NOT_READY;
	sigset_t stops, before;

	request.body = &packed->body;
	vec_each(header, &sender->headers)
		vec_push(&request.headers, *header);
	/* A stop between the request and the note would have the piece sent twice. */
	sigemptyset(&stops);
	sigaddset(&stops, SIGTERM);
	sigaddset(&stops, SIGINT);
	sigprocmask(SIG_BLOCK, &stops, &before);
	if (is_noted(sender, piece.key + MARK_UNDER_WAY))
		warn_of_doubt(sender);
	if (note(sender, piece.key + MARK_UNDER_WAY)) {
		struct http_reply reply = http_post(sender->client, &request);

		verdict = judge(sender, piece, packed->size, &reply);
		settle(sender, piece, packed, verdict, &reply);
		ledger_remove(sender->destination.ledger, sender->metadata->minute,
			      piece.key + MARK_UNDER_WAY);
		free(reply.body.at);
	}
	sigprocmask(SIG_SETMASK, &before, NULL);
	return verdict;
}

/* Returns false if the piece is too large, by the limits or by the server's answer. */
static bool send_if_it_fits(struct sender *sender, const struct parcel *parcel, struct piece piece)
{
	size_t limit = monotonic_now() < sender->lowered_until ? sender->lowered_limit
							       : sender->protocol->max_bytes;

	if (piece.count > sender->protocol->max_items)
		return false;

	struct packed_piece packed = parcel->pack(parcel, piece);
	bool is_over = (packed.size > limit && piece.count > 1) ||
		       post(sender, piece, &packed) == PIECE_TOO_LARGE;

	free(packed.body.at);
	return !is_over;
}

void sender_send(struct sender *sender, const struct parcel *parcel)
{
	uint64_t seed = XXH3_64bits_withSeed(parcel->name, strlen(parcel->name),
					     key_of_minute(sender->metadata));
	autovec VEC(struct piece) waiting = {};
	size_t number = 0;

	if (parcel->count)
		vec_push(&waiting, (struct piece){ 0, parcel->count });
	while (waiting.len && !sender->must_stop) {
		struct piece piece = waiting.at[--waiting.len];
		uint64_t run[] = { piece.first, piece.count };
		size_t half = piece.count / 2;

		piece.number = number;
		piece.key = XXH3_64bits_withSeed(run, sizeof(run), seed);
		if (has_key(&sender->refused, piece.key)) {
			sender->is_whole = false;
		} else if (!is_noted(sender, piece.key + MARK_TAKEN) &&
			   !has_key(&sender->unnoted, piece.key) &&
			   (is_noted(sender, piece.key + MARK_SPLIT) ||
			    !send_if_it_fits(sender, parcel, piece))) {
			note(sender, piece.key + MARK_SPLIT);
			vec_push(&waiting,
				 (struct piece){ piece.first + half, piece.count - half });
			vec_push(&waiting, (struct piece){ piece.first, half });
			continue;
		}
		number++;
	}
}

static bool was_sent_before(struct sender *sender, const struct metadata *metadata)
{
	uint64_t key = key_of_minute(metadata);

	if (!ledger_has(sender->destination.ledger, metadata->minute, key))
		return false;
	sender->destination.minutes_skipped += !has_key(&sender->counted, key);
	profile_intern(&sender->counted, key);
	return true;
}

static void send_minute(struct sender *sender, const struct chunk *chunk)
{
	struct destination *destination = &sender->destination;
	uint64_t key = key_of_minute(&chunk->metadata);

	sender->metadata = &chunk->metadata;
	sender->entries.len = 0;
	sender->is_whole = true;
	sender->has_sent = false;
	sender->protocol->send_minute(sender, chunk);
	if (!sender->is_whole || sender->must_stop || ledger_problem(destination->ledger) ||
	    !note(sender, key))
		return;
	/* One entry now stands for all of the minute's, which keeps the ledger small. */
	vec_each(entry, &sender->entries)
		ledger_remove(destination->ledger, chunk->metadata.minute, *entry);
	destination->minutes_sent += sender->has_sent;
	destination->minutes_skipped += !sender->has_sent && chunk->metadata.stored;
	profile_intern(&sender->counted, key);
}

static void send_if_due(void *context, struct chunk *chunk)
{
	struct sender *sender = context;
	const struct metadata *metadata = &chunk->metadata;
	int64_t max_age = sender->protocol->max_age;

	if (metadata_is_primary(metadata) && !sender->must_stop &&
	    (!max_age || metadata->minute >= clock_read(CLOCK_REALTIME) - max_age) &&
	    !was_sent_before(sender, metadata))
		send_minute(sender, chunk);
	chunk_free(chunk);
}

static bool send_files(struct destination *destination, const struct file_batch *batch)
{
	struct sender *sender = (struct sender *)destination;

	for (size_t i = 0; i < batch->count && !sender->must_stop; i++) {
		const struct archive_file *file = &batch->files[i];
		CLEANUP(metadata_free) struct metadata metadata = {};

		/* The metadata alone is much quicker to read, and a restart meets every file. */
		if (!file->event_folder &&
		    !(chunk_peek(file->path, &metadata) && !metadata.bundle &&
		      was_sent_before(sender, &metadata)))
			file_batch_read(batch, file,
					(struct chunk_request){ .take = send_if_due, sender });
	}
	destination->can_go_on = !sender->must_stop;
	return !sender->problem && !sender->must_stop;
}

static bool prepare(struct destination *destination)
{
	struct sender *sender = (struct sender *)destination;

	free(sender->problem);
	free(sender->last_refusal);
	destination->problem = sender->problem = sender->last_refusal = NULL;
	sender->must_stop = false;
	return true;
}

static bool finish(struct destination *destination)
{
	dict_free(&((struct sender *)destination)->counted);
	return true;
}

static void close_sender(struct destination *destination)
{
	struct sender *sender = (struct sender *)destination;

	http_close(sender->client);
	ledger_close(destination->ledger);
	name_vec_free(&sender->headers);
	dict_free(&sender->refused);
	dict_free(&sender->unnoted);
	dict_free(&sender->counted);
	vec_free(&sender->entries);
	free(sender->problem);
	free(sender->last_refusal);
	free(sender);
}

struct sender *sender_open(const struct protocol *protocol, const struct sender_options *options,
			   const char *prefix)
{
	struct sender *sender = must_malloc(sizeof(*sender));
	const char *url = options->server.url;
	/* A slash at the end names no other server, and must not have everything sent again. */
	autofree char *name =
		must_asprintf("%s\n%.*s\n%s", prefix, (int)strlen(url) - ends_with(url, "/"), url,
			      options->tenant ?: "");

	*sender = (struct sender){
		{ protocol->name, url, prepare, send_files, finish, close_sender,
		  .max_age = protocol->max_age },
		protocol,
		options,
		{ .patience_seconds = PATIENCE_SECONDS,
		  .must_not_repeat = true,
		  .max_reply_bytes = MAX_REPLY_BYTES },
		.client = http_open(options->server, prefix),
	};
	if (options->tenant)
		headers_add(&sender->headers, "X-Scope-OrgID", options->tenant);
	if (sender->client &&
	    (!options->headers_path || headers_read_file(&sender->headers, options->headers_path)))
		sender->destination.ledger = ledger_open(options->state_folder, name);
	if (sender->destination.ledger)
		return sender;
	close_sender(&sender->destination);
	return NULL;
}
