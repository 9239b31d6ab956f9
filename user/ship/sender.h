/*
 * A destination for a server that cannot say what it has. Each minute is one or more parcels, and
 * a parcel that is too large is halved until its pieces fit. The ledger notes each split and each
 * piece that was taken, so a later try sends only what is missing.
 */
#pragma once

#include "base/http.h"
#include "base/io.h"
#include "ship/follower.h"

enum verdict {
	PIECE_TAKEN,
	PIECE_PARTLY_TAKEN, /* it must not be sent again */
	PIECE_TOO_LARGE,
	PIECE_OVER_RATE, /* the server is busy, or else takes less at once */
	PIECE_REFUSED,	 /* it is not tried again until the shipper restarts */
	PIECE_LATER,	 /* it cannot go now, but others may */
	SERVER_NOT_READY,
};

/* A run of a parcel's items. `number` counts the parcel's pieces before it. */
struct piece {
	size_t first, count, number;
	uint64_t key;
};

struct packed_piece {
	struct buf body;
	size_t size; /* before compression, which is what servers limit */
	uint64_t samples;
};

struct parcel {
	const char *name; /* tells it from the minute's others */
	size_t count;
	struct packed_piece (*pack)(const struct parcel *parcel, struct piece piece);
};

struct sender;

struct protocol {
	const char *name;
	int64_t max_age;
	size_t max_items, max_bytes;
	/* Passes each of the minute's parcels to sender_send(). */
	void (*send_minute)(struct sender *sender, const struct chunk *minute);
	/* Unless the piece was simply taken, the reply's body must be left saying why. */
	enum verdict (*judge)(struct http_reply *reply);
};

struct sender_options {
	struct http_server server;
	const char *tenant;	  /* may be NULL */
	const char *headers_path; /* may be NULL */
	const char *state_folder;
};

struct sender {
	struct destination destination;
	const struct protocol *protocol;
	const struct sender_options *options;
	/* The protocol fills in these three. */
	struct http_request request;
	name_vec headers;
	bool sends_plain; /* with no compression */

	struct http_client *client;
	char *problem, *last_refusal;
	bool must_stop;
	size_t lowered_limit; /* on a piece's bytes, since the server found one too large */
	int64_t lowered_until;
	uint64_t over_rate; /* the piece that last had that verdict */
	/* Keys of the pieces that were refused, and of those taken that the ledger could not note.
	 */
	struct dict refused, unnoted;
	struct dict counted; /* the minutes that are in the destination's figures for this round */

	/* These are of the minute in hand. */
	const struct metadata *metadata;
	u64_vec entries;
	bool is_whole, has_sent;
};

/*
 * Contacts no server yet. `prefix` is that of http_open(). Returns NULL, after logging why, if it
 * cannot start.
 */
struct sender *sender_open(const struct protocol *protocol, const struct sender_options *options,
			   const char *prefix);

void sender_send(struct sender *sender, const struct parcel *parcel);
