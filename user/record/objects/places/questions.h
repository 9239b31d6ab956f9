/*
 * Asks the reader about the places that BPF announces, and keeps the answers. It cannot wait for a
 * drain, since the code may be gone by then. But a wake-up costs more than a sample, so after one
 * the ring buffer is only polled, until a poll finds no new place.
 */
#pragma once

#include "record/objects/places/places.h"
#include "record/objects/places/runtime_processes.h"
#include "record/reader/server.h"

struct waiting_question {
	uint64_t process;
	int64_t asked_at;
	struct question question;
};

struct questions {
	struct runtime_processes *processes;
	struct places *places;
	int socket, readers_socket; /* the two ends of one pair */
	bool has_reader;
	int64_t next_reader_at;

	VEC(struct waiting_question) waiting, sent; /* those sent are about one process */
	size_t answered;
	int64_t sent_at;
	u64_vec failed; /* keys of places */

	int64_t poll_at; /* 0 while BPF wakes the recorder */
};

void questions_init(struct questions *questions, struct runtime_processes *processes,
		    struct places *places);
void questions_free(struct questions *questions);

void questions_add(struct questions *questions, const struct place_event *event);

/*
 * The loop calls the first of these before it empties the ring buffer, and the second after. It
 * wakes for that when `socket` has answers, or at the deadline.
 */
void questions_prepare_poll(struct questions *questions);
void questions_poll(struct questions *questions, bool has_answers);
int64_t questions_deadline(const struct questions *questions);

/* Whether a question that was asked by then, on the monotonic clock, is still worth waiting for. */
bool questions_are_open(const struct questions *questions, int64_t asked_by);

/* Has BPF announce the places again that could not be read, when it next sees them. */
void questions_retry(struct questions *questions);
