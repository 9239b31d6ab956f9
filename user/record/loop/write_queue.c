#include "record/loop/write_queue.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <sys/queue.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"

#define RETRY_INTERVAL SECOND
#define RETENTION_INTERVAL MINUTE
#define STALL_TIME (10 * SECOND)
/* A guess at the size of a segment's metadata and its JSON, which are packed only when written. */
#define SEGMENT_OVERHEAD 8192

struct queued_segment {
	STAILQ_ENTRY(queued_segment) link;
	struct metadata metadata;
	struct segment_body body;
	uint64_t cut;
	bool is_in_totals;
};

/* Samples of one event that were dropped, and that no segment has counted yet. */
struct dropped {
	char event[EVENT_NAME_SIZE];
	uint64_t samples;
};

struct write_queue {
	/* Only the writing thread uses these, once it runs. */
	pthread_t thread;
	struct store *store;
	struct retention retention;
	int64_t next_retention;
	int last_error;
	bool may_end_recording;

	/* The lock guards the rest. */
	pthread_mutex_t lock;
	pthread_cond_t changed;
	STAILQ_HEAD(, queued_segment) segments;
	uint64_t bytes, max_bytes;
	VEC(struct dropped) dropped;
	struct write_totals totals;
	bool is_dropping, is_closing, has_ended;
};

static uint64_t size_of(const struct queued_segment *segment)
{
	return segment->body.bytes.cap + segment->body.slices.cap * sizeof(struct slice_samples) +
	       SEGMENT_OVERHEAD;
}

static void free_segment(struct queued_segment *segment)
{
	metadata_free(&segment->metadata);
	segment_body_free(&segment->body);
	free(segment);
}

static uint64_t *dropped_of(struct write_queue *queue, const struct metadata *metadata)
{
	struct dropped added = {};

	vec_each(known, &queue->dropped)
		if (streq(known->event, metadata->event))
			return &known->samples;
	memcpy(added.event, metadata->event, sizeof(added.event));
	vec_push(&queue->dropped, added);
	return &vec_last(&queue->dropped).samples;
}

/* Waits for a change, with the lock held. Returns false if the deadline comes first. */
static bool wait_until(struct write_queue *queue, int64_t deadline)
{
	return pthread_cond_clockwait(&queue->changed, &queue->lock, CLOCK_MONOTONIC,
				      &(struct timespec){ deadline / SECOND, deadline % SECOND }) !=
	       ETIMEDOUT;
}

/*
 * Whether the error may go away, so that the segment should be tried again. Any other error may be
 * this segment's alone, and must not block those behind it.
 */
static bool is_transient(int error)
{
	return error == -ENOSPC || error == -EDQUOT || error == -EROFS || error == -EIO ||
	       error == -EMFILE || error == -ENFILE || error == -ENOMEM || error == -ENOENT ||
	       error == -EBUSY || error == -ESTALE;
}

static int append(struct write_queue *queue, struct queued_segment *segment, const char **problem)
{
	if (monotonic_now() >= queue->next_retention ||
	    retention_is_below_floor(&queue->retention)) {
		retention_enforce(&queue->retention);
		queue->next_retention = monotonic_now() + RETENTION_INTERVAL;
	}
	if (retention_is_below_floor(&queue->retention)) {
		*problem = "its disk has less free space than --min-free";
		return -ENOSPC;
	}

	int error = store_append(queue->store, &segment->metadata, &segment->body);

	*problem = error == -EBUSY || error == -ESTALE ? "its folder is gone" : strerror(-error);
	/* Under systemd or in a container, only a new start brings the folder back. */
	if (error == -ESTALE && queue->may_end_recording) {
		log_error(
			"the recorder ends, so that whatever started it can make its folder again");
		queue->may_end_recording = false;
		kill(getpid(), SIGTERM);
	}
	return error;
}

/*
 * Tries to write the oldest segment. The caller holds the lock, which is released while the disk is
 * in use. Returns false if the segment stays in the queue for another try.
 */
static bool write_first(struct write_queue *queue)
{
	struct queued_segment *segment = STAILQ_FIRST(&queue->segments);
	bool is_last_try = queue->is_closing;
	const char *problem;

	pthread_mutex_unlock(&queue->lock);

	int error = append(queue, segment, &problem);

	if (error && error != queue->last_error)
		log_warning("cannot write to the archive: %s. Sampling goes on", problem);
	else if (!error && queue->last_error)
		log_info("the archive can be written again");
	queue->last_error = error;
	pthread_mutex_lock(&queue->lock);
	queue->totals.is_failing = error;
	pthread_cond_broadcast(&queue->changed);
	if (is_transient(error) && !is_last_try)
		return false;
	if (error) {
		*dropped_of(queue, &segment->metadata) += segment->metadata.seen;
	} else if (segment->is_in_totals) {
		queue->totals.stored += segment->metadata.stored;
		queue->totals.cut += segment->cut;
	}
	STAILQ_REMOVE_HEAD(&queue->segments, link);
	queue->bytes -= size_of(segment);
	queue->is_dropping &= queue->bytes > 0;
	free_segment(segment);
	return true;
}

static void *write_all_segments(void *context)
{
	struct write_queue *queue = context;

	pthread_mutex_lock(&queue->lock);
	while (!queue->is_closing || !STAILQ_EMPTY(&queue->segments)) {
		if (STAILQ_EMPTY(&queue->segments))
			pthread_cond_wait(&queue->changed, &queue->lock);
		else if (!write_first(queue))
			for (int64_t retry = monotonic_now() + RETRY_INTERVAL;
			     !queue->is_closing && wait_until(queue, retry);)
				;
	}
	pthread_mutex_unlock(&queue->lock);
	retention_free(&queue->retention);

	struct store_totals closed = store_close(queue->store);

	pthread_mutex_lock(&queue->lock);
	queue->totals.bytes = closed.finished_bytes;
	queue->totals.stored -= closed.destroyed;
	queue->totals.cut = MIN(queue->totals.cut, queue->totals.stored);
	queue->has_ended = true;
	pthread_cond_broadcast(&queue->changed);
	pthread_mutex_unlock(&queue->lock);
	return NULL;
}

int write_queue_start(struct store *store, const struct write_settings *settings,
		      struct write_queue **started)
{
	struct write_queue *queue = must_calloc(1, sizeof(*queue));

	*queue = (struct write_queue){ .store = store,
				       .may_end_recording = settings->may_end_recording,
				       .lock = PTHREAD_MUTEX_INITIALIZER,
				       .changed = PTHREAD_COND_INITIALIZER,
				       .segments = STAILQ_HEAD_INITIALIZER(queue->segments),
				       .max_bytes = settings->buffer_bytes };
	retention_init(&queue->retention, store_folder(store), settings->retention);

	int error = pthread_create(&queue->thread, NULL, write_all_segments, queue);

	if (!error) {
		*started = queue;
		return 0;
	}
	store_close(store);
	free(queue);
	return fail(error, "cannot start the thread that writes: %s", strerror(error));
}

void write_queue_add(struct write_queue *queue, struct metadata *metadata, struct profile *profile,
		     uint64_t cut, bool is_in_totals)
{
	struct queued_segment *segment = must_calloc(1, sizeof(*segment));
	int error = segment_pack(metadata, profile, OPEN_LEVEL, &segment->body);

	segment->metadata = *metadata;
	segment->cut = cut;
	segment->is_in_totals = is_in_totals;
	*metadata = (struct metadata){};

	pthread_mutex_lock(&queue->lock);

	uint64_t *dropped = dropped_of(queue, &segment->metadata);
	bool is_refused =
		error || (queue->bytes && queue->bytes + size_of(segment) > queue->max_bytes);
	bool is_news = is_refused && !queue->is_dropping;

	segment->metadata.seen += *dropped;
	segment->metadata.lost[LOST_WRITE_FAILED] += *dropped;
	*dropped = is_refused ? segment->metadata.seen : 0;
	queue->is_dropping |= is_refused;
	if (!is_refused) {
		queue->bytes += size_of(segment);
		STAILQ_INSERT_TAIL(&queue->segments, segment, link);
		pthread_cond_broadcast(&queue->changed);
	}
	pthread_mutex_unlock(&queue->lock);
	if (is_news)
		log_warning("%s, so samples are dropped, and counted as lost",
			    error ? "a drain is too large for the archive's format"
				  : "the disk takes no more and --write-buffer is full");
	if (is_refused)
		free_segment(segment);
}

void write_queue_expect_end(struct write_queue *queue)
{
	pthread_mutex_lock(&queue->lock);
	queue->max_bytes = UINT64_MAX;
	pthread_mutex_unlock(&queue->lock);
}

struct write_totals write_queue_finish(struct write_queue *queue)
{
	if (!queue)
		return (struct write_totals){};
	pthread_mutex_lock(&queue->lock);
	queue->is_closing = true;
	pthread_cond_broadcast(&queue->changed);
	while (!queue->has_ended && wait_until(queue, monotonic_now() + STALL_TIME))
		;

	struct write_totals totals = queue->totals;
	bool hangs = !queue->has_ended;

	pthread_mutex_unlock(&queue->lock);
	/* A thread that hangs keeps all that it uses, until the process is gone. */
	if (hangs) {
		log_warning(
			"the archive's disk does not answer. The next start finishes its files");
		totals.is_failing = true;
		return totals;
	}
	pthread_join(queue->thread, NULL);
	vec_free(&queue->dropped);
	free(queue);
	return totals;
}
