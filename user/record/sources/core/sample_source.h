/*
 * The interface between the recorder's loop and a source of samples.
 *
 * A source gathers samples in the kernel, and hands them over at each drain. It records one or
 * more events, and each event gets its own files in the archive. The loop knows a source only
 * through struct sample_source, and finds it in the table in record/sources/sources.c.
 *
 * A recording calls the functions in this order:
 *
 *	open, load, start, describe
 *	poll and handle_event, at any time
 *	at each drain: end_span, switch_buffers, collect, complete
 *	once that drain's stacks can be named: fill_segment for each event and minute, free_batch
 *	close
 *
 * Naming can take seconds, so several batches may be waiting while the next one is collected.
 * All calls come from the loop's thread. None may block, or every source's drain is late.
 */
#pragma once

#include "record/objects/stack_namer.h"

/* What the sources ask for before the sampler is loaded. Each adds its own needs. */
struct source_needs {
	/* The scope and the slice are already set. */
	struct sampler_settings sampler;
	/* How many samples one CPU may take in a second, which sizes the sampler's maps. */
	uint64_t samples_per_second;
	/* The highest frequency that a source asks for, and whether a lower one would cost less. */
	uint64_t rate;
	bool can_slow;
};

/* The parts of the recorder that a source may use. They all outlive it. */
struct source_context {
	const struct sampler_config *config;
	struct sampler *sampler;
	struct objects *objects;
	const struct kernel_names *kernel;
};

/* One of the events that a source records. */
struct source_event {
	/* What all its segments share. The loop adds the host, labels, scope and any missing slice.
	 */
	struct metadata metadata;
	/* Whether its kernel stacks begin in the tracing code, whose frames are then left out. */
	bool is_tracepoint;
};

typedef VEC(struct source_event) source_event_vec;

/* What is true of one drain, whatever the source. */
struct drain {
	uint64_t number;
	struct time_span span; /* since the drain before, on the wall clock */
	int64_t time;	       /* the end of the span, on the monotonic clock */
	bool is_last;
	uint64_t max_rate; /* the frequency that --max-cpu and --max-memory allow from now on */

	/* The samples of the first source, which are of running threads. Others may read them. */
	const struct drained_samples *cpu_samples;
	/*
	 * Each source adds the minutes, counted from 1970, in which it has samples. They get
	 * segments even if they lie outside the span, as they can after the clock was set.
	 */
	u64_vec minutes;

	/* These are set between collect() and complete(). */
	struct vitals vitals;
	struct own_cost cost;
	const char *budget_notes[2]; /* on the rate and on memory, or NULL */
};

/* The event of a sample whose names the loop is to prepare, but of which it makes no row. */
#define NO_EVENT UINT8_MAX

/* What one source gathered in one drain. It starts as all zeroes. */
struct source_batch {
	/*
	 * Samples whose stacks the sampler's unwinder has walked. The loop names their frames and
	 * makes their rows. A key's `event` is the event's number within this source. Each value
	 * must have room for the counters that the event's metadata lists.
	 */
	struct drained_samples samples;
	/* batch_size bytes, for anything else that fill_segment() needs. */
	void *own;
};

/* `self` is what open() made. A function that returns an int logs its error, or returns 0. */
struct sample_source {
	size_t batch_size;
	/* Whether its samples count in the totals that `record` prints at the end. */
	bool is_in_totals;
	/* Whether the names of its frames are kept for a minute, since its stacks recur. */
	bool keeps_names;

	/*
	 * Checks the options against the host, and adds to the needs. It leaves *self NULL if this
	 * recording does not use the source, which then gets no other call. If it sets *self,
	 * close() follows even after an error. The archive has not been touched yet.
	 */
	int (*open)(const struct record_options *options, struct source_needs *needs, void **self);

	/* Loads any BPF programs of its own, without attaching them. The sampler is loaded. */
	int (*load)(void *self, const struct source_context *context);

	/* Starts sampling. A command to be recorded is started only after this. */
	int (*start)(void *self);

	/*
	 * Appends its events to those of the earlier sources, and its words to the line that
	 * announces the recording.
	 */
	void (*describe)(void *self, source_event_vec *events, struct buf *announcement);

	/*
	 * Optional: the source's own timer. It does whatever is due, and returns when it next wants
	 * a call, on the monotonic clock, or INT64_MAX. It also gets calls before that time.
	 */
	int64_t (*poll)(void *self);

	/* Optional: is offered each record of the sampler's ring buffer. True claims the record. */
	bool (*handle_event)(void *self, const struct event_header *event);

	/*
	 * Optional: the drain's span has just ended. This is the time to take measurements, to
	 * apply drain->max_rate, and at the last drain to stop sampling.
	 */
	void (*end_span)(void *self, const struct drain *drain, struct source_batch *batch);

	/*
	 * Makes BPF write to its other buffers, and does nothing slow. If the wall clock was
	 * stepped, BPF has just been given the new time, and samples with that time belong in the
	 * next batch.
	 */
	void (*switch_buffers)(void *self, struct source_batch *batch);

	/*
	 * Optional: moves what the old buffers hold into the batch. Every program that was running
	 * has ended, unless it is one that can sleep. If the loop cannot make sure of that, it
	 * skips this call.
	 */
	void (*collect)(void *self, struct drain *drain, struct source_batch *batch);

	/*
	 * Optional: the last changes to the batch. By now the ring buffer has been read, so the
	 * stacks and objects that the batch refers to are known.
	 */
	void (*complete)(void *self, struct drain *drain, struct source_batch *batch);

	/*
	 * Fills in the segment of one event and one minute. namer->metadata has what describe()
	 * gave, and the minute. The source adds the spans, the number of samples seen and the
	 * losses, and puts any rows of its own into namer->profile. The loop then adds the rows of
	 * batch->samples. Returns false, having added no rows, if no segment should be written.
	 */
	bool (*fill_segment)(void *self, const struct drain *drain,
			     const struct source_batch *batch, size_t event,
			     struct stack_namer *namer);

	/* Optional: frees what batch->own points to in its turn. The loop frees the rest. */
	void (*free_batch)(struct source_batch *batch);

	/* Stops sampling, if that is still needed, and frees `self`. */
	void (*close)(void *self);
};
