/*
 * The periods that have got minutes, and so may lack rollups and pools. A period has one of the
 * upload lengths. All zeroes is an empty agenda.
 */
#pragma once

#include "base/clock.h"
#include "base/dict.h"
#include "model/time_span.h"
#include "store/clickhouse/tables.h"

struct agenda_item {
	int64_t start;
	/* These are monotonic times. `due_since` is 0 until the period has ended. */
	int64_t last_noted, due_since, next_try;
	bool is_done;
};

struct agenda {
	struct agenda_level {
		struct dict starts;
		VEC(struct agenda_item) items;
	} levels[UPLOAD_LEVELS];
};

void agenda_note(struct agenda *agenda, int64_t minute);

/*
 * Returns the runs of that level's periods that have ended, and have got nothing for the time
 * `quiet`. No run crosses a day. They stay on the agenda until agenda_settle().
 */
time_span_vec agenda_due(struct agenda *agenda, int level, int64_t quiet);

/* Strikes the run out if it is done, and else puts it off for some minutes. */
void agenda_settle(struct agenda *agenda, int level, struct time_span run, bool is_done);
void agenda_free(struct agenda *agenda);
