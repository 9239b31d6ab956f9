/*
 * Stores minutes in the tables that readers ask, and keeps those in order. A maintainer does that
 * for the whole fleet. Where there is none, each shipper does it for its own host.
 */
#pragma once

#include "ship/clickhouse/agenda.h"
#include "ship/clickhouse/load.h"
#include "ship/clickhouse/servers.h"
#include "ship/follower.h"

struct writer {
	struct destination destination; /* first, so that its calls can find the rest */
	const struct clickhouse_options *options;
	struct servers servers;
	struct load load;
	struct dict present; /* the IDs of the surveyed minutes that the server has */
	struct agenda agenda;
	int64_t next_upkeep;
};

/* The caller sets the destination's calls. Returns false after logging why. Close it either way. */
bool writer_open(struct writer *writer, const struct clickhouse_options *options);
void writer_close(struct writer *writer);

/*
 * Returns whether the server in use has had no problem. Otherwise it passes that on to the
 * destination, and starts afresh with the next server.
 */
bool writer_is_well(struct writer *writer);

/* Returns true, after greeting the server, at the start, after a problem, and once an hour. */
bool writer_needs_upkeep(struct writer *writer);

/* Creates the tables up to `last`, and drops old days. */
void writer_keep_up(struct writer *writer, enum fleet_table_number last);

typedef VEC(struct upload_key) upload_key_vec;

/* Asks which of these minutes the server has. Keys that are all zeroes are passed over. */
void writer_survey(struct writer *writer, const upload_key_vec *keys);
bool writer_has(const struct writer *writer, uint64_t id);

/* Queues a surveyed minute, unless the server has it. It may send those before. */
void writer_add(struct writer *writer, struct chunk *minute);
void writer_flush(struct writer *writer);

struct summary_request {
	const char *condition; /* SQL that picks this writer's recorders */
	int64_t quiet;	       /* see agenda_due() */
	bool makes_pools;
};

/* Makes the rollups, and perhaps the pools, that are due. */
void writer_summarize(struct writer *writer, struct summary_request request);
