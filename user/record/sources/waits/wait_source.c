#include "record/sources/waits/wait_source.h"

#include "base/log.h"
#include "base/system/random.h"
#include "record/kernel/btf.h"
#include "record/sources/waits/ledger.h"
#include "record/sources/waits/pace.h"
#include "record/sources/waits/sums.h"
#include "record/sources/waits/visitor.h"

enum {
	SHOWN,
	PARKED,
};

/* What it costs the loop to wake for a round, which no clock here sees. */
#define WAKE_UP_COST 40000
/* A round goes on for this long before the loop gets a turn. */
#define LONGEST_TURN (2 * MILLISECOND)
/* A round that holds up a drain takes no more stacks after this long. */
#define LONGEST_DELAY (50 * MILLISECOND)
/* For this long, first looks and retries are free, or the start would use up minutes of budget. */
#define WARM_UP_TIME (30 * SECOND)

#define KERNEL_ONLY_NOTE                                                                         \
	"waiting threads have only their kernel stacks, since this kernel's page tables cannot " \
	"be followed"

struct wait_recording {
	const struct record_options *options;
	const struct sampler *sampler;
	uint64_t wanted_rate; /* of samples; --max-cpu lowers it, and the share of waits with it */
	struct visitor visitor;
	struct ledger ledger;
	struct pace pace;
	int64_t started_at, due_at, round_cost;
	uint32_t rounds; /* since the last drain */
	int64_t wall_offset;

	/* These follow the batch that is being written. */
	struct wait_sums parked;
	struct time_span parked_span;
	uint64_t named_batch, settled_batch;
};

struct wait_batch {
	struct ledger_page page;
	uint32_t rounds;
	int64_t gap;	 /* the mean time between rounds */
	bool ends_all;	 /* no later batch has more for its last minute */
	bool is_settled; /* it has the time of parked threads too */
};

static int64_t own_cpu_now(void)
{
	return clock_read(CLOCK_THREAD_CPUTIME_ID);
}

static int waits_open(const struct record_options *options, struct source_needs *needs, void **self)
{
	/* The host's checks have said what is missing without BTF. */
	if (!options->wait_share || !kernel_has_btf())
		return 0;

	struct wait_recording *waits = *self = must_calloc(1, sizeof(*waits));

	waits->options = options;
	waits->wanted_rate = needs->rate;
	waits->pace.share = options->wait_share;
	return 0;
}

static bool is_on(const struct wait_recording *waits)
{
	return waits->visitor.skeleton;
}

static void waits_close(void *self)
{
	struct wait_recording *waits = self;

	visitor_free(&waits->visitor);
	ledger_free(&waits->ledger);
	wait_sums_free(&waits->parked);
	free(waits);
}

/* Waits are on by default, so a kernel that refuses them must not stop the recording. */
static int waits_load(void *self, const struct source_context *context)
{
	struct wait_recording *waits = self;
	int error = visitor_load(&waits->visitor, context->sampler);

	waits->sampler = context->sampler;
	ledger_init(&waits->ledger, context->objects, context->kernel);
	if (error) {
		log_warning(
			"waits are not recorded, since the kernel refuses their program: %s. %s",
			strerror(-error), sampler_advice(error));
		visitor_free(&waits->visitor);
	} else if (!waits->visitor.reads_user_memory) {
		log_warning(KERNEL_ONLY_NOTE);
	}
	return 0;
}

static int waits_start(void *self)
{
	struct wait_recording *waits = self;

	waits->started_at = waits->due_at = monotonic_now();
	waits->wall_offset = waits->sampler->state->wall_clock_offset;
	return 0;
}

static void add_event(source_event_vec *events, const char *name, int64_t slice_ns, int64_t step)
{
	struct metadata metadata = { .unit = WAIT_UNIT, .slice_ns = slice_ns, .period = step };

	snprintf(metadata.event, sizeof(metadata.event), "%s", name);
	memcpy(vec_grow_to(&metadata.events, 0)->text, events->at->metadata.event, EVENT_NAME_SIZE);
	memcpy(vec_grow_to(&metadata.events, 1)->text, metadata.event, EVENT_NAME_SIZE);
	vec_push(events, (struct source_event){ metadata });
}

static void waits_describe(void *self, source_event_vec *events, struct buf *announcement)
{
	const struct wait_recording *waits = self;

	if (!is_on(waits))
		return;
	add_event(events, WAIT_EVENT, MAX(waits->options->slice, SECOND), MILLISECOND);
	vec_push(&vec_last(events).metadata.counters,
		 (struct counter_metadata){ DISK_BYTES_COUNTER });
	if (!waits->visitor.reads_user_memory)
		metadata_add_note(&vec_last(events).metadata, 0, KERNEL_ONLY_NOTE);
	add_event(events, PARKED_EVENT, MINUTE, 10 * MILLISECOND);
}

static void start_round(struct wait_recording *waits, int64_t now)
{
	visitor_start_round(&waits->visitor,
			    ledger_start_round(&waits->ledger, now, waits->visitor.expected));
	waits->round_cost = WAKE_UP_COST;
	waits->rounds++;
}

static void end_round(struct wait_recording *waits)
{
	struct ledger *ledger = &waits->ledger;
	int64_t now = monotonic_now(), cost = waits->round_cost;

	ledger_end_round(ledger);
	if (now - waits->started_at < WARM_UP_TIME && ledger->one_off_visits)
		cost -= cost * ledger->one_off_visits /
			(ledger->visits + (int64_t)ledger->threads.len / 10);
	pace_charge(&waits->pace, cost);
	waits->due_at = now + pace_next_gap(&waits->pace, (double)(random_number() % 1024) / 1024);
}

/* Starts a round if there is none, and goes on with it until it ends or the time comes. */
static void visit_threads(struct wait_recording *waits, int64_t now, int64_t pause_at,
			  int64_t last_stack_at)
{
	int64_t cpu_before = own_cpu_now();
	bool goes_on;

	if (!visitor_is_in_round(&waits->visitor))
		start_round(waits, now);
	do {
		goes_on = visitor_go_on(&waits->visitor, now < last_stack_at, ledger_take_visit,
					&waits->ledger);
		now = monotonic_now();
	} while (goes_on && now < pause_at);
	waits->round_cost += own_cpu_now() - cpu_before;
	if (!goes_on)
		end_round(waits);
}

static int64_t waits_poll(void *self)
{
	struct wait_recording *waits = self;
	int64_t now = monotonic_now();

	if (!is_on(waits))
		return INT64_MAX;
	if (now >= waits->due_at)
		visit_threads(waits, now, now + LONGEST_TURN, INT64_MAX);
	return waits->due_at;
}

static void waits_end_span(void *self, const struct drain *drain, struct source_batch *batch)
{
	struct wait_recording *waits = self;
	struct wait_batch *own = batch->own;
	int64_t last_stack_at = drain->time + LONGEST_DELAY;

	if (!is_on(waits))
		return;
	own->ends_all = drain->is_last;
	own->is_settled = drain->is_last || drain->span.start / MINUTE != drain->span.end / MINUTE;
	waits->pace.share =
		waits->options->wait_share *
		(waits->wanted_rate ? (double)drain->max_rate / (double)waits->wanted_rate : 1);
	waits->ledger.latest_time = drain->time;
	if (visitor_is_in_round(&waits->visitor))
		visit_threads(waits, drain->time, INT64_MAX, last_stack_at);
	/* A minute's files are finished as it ends, so no wait may be left open across that. */
	if (own->is_settled)
		visit_threads(waits, drain->time, INT64_MAX, last_stack_at);
	waits->ledger.latest_time = INT64_MAX;
	own->gap = waits->rounds ? span_length(drain->span) / waits->rounds
				 : waits->due_at - waits->ledger.books.round_at;
	own->rounds = waits->rounds;
	waits->rounds = 0;
}

/* Has the loop prepare the names of new places, and keep the threads' cgroups and their owners. */
static void ask_for_names(const struct wait_recording *waits, const struct ledger_page *page,
			  struct drained_samples *samples)
{
	CLEANUP(dict_free) struct dict cgroups = {};
	uint64_t last = 0;

	vec_each(unnamed, &page->unnamed)
		vec_push(&samples->keys,
			 unnamed_place_sample(unnamed, (unnamed->time + waits->wall_offset) /
							       waits->options->slice));
	vec_each(charge, &page->charges)
		profile_intern(&cgroups, charge->waiter.cgroup);
	vec_each(thread, &waits->ledger.threads)
		if (thread->account->waiter.cgroup != last)
			profile_intern(&cgroups,
				       (uint64_t){ last = thread->account->waiter.cgroup });
	for (uint32_t i = 0; i < dict_count(&cgroups); i++)
		vec_push(&samples->keys,
			 (struct sample_key){ .cgroup = *(const uint64_t *)dict_key(&cgroups, i),
					      .event = NO_EVENT });
}

/* The visitor has no buffers, but only now is it known whether the clock was stepped. */
static void waits_switch_buffers(void *self, struct source_batch *batch)
{
	struct wait_recording *waits = self;
	struct wait_batch *own = batch->own;
	int64_t cpu_before = own_cpu_now(), offset = waits->sampler->state->wall_clock_offset;

	if (!is_on(waits))
		return;
	own->ends_all |= offset != waits->wall_offset;
	own->is_settled |= own->ends_all;
	own->page = ledger_turn_page(&waits->ledger, own->is_settled);
	ask_for_names(waits, &own->page, &batch->samples);
	waits->wall_offset = offset;
	pace_charge(&waits->pace, own_cpu_now() - cpu_before);
}

static void name_places(struct wait_recording *waits, const struct source_batch *batch,
			struct stack_namer *segment)
{
	const struct wait_batch *own = batch->own;
	struct wait_places *places = &waits->ledger.places;

	if (waits->settled_batch)
		wait_places_sweep(places, waits->settled_batch);
	waits->settled_batch = own->is_settled ? segment->batch : 0;
	waits->named_batch = segment->batch;

	/* The samples' slices are those of the first event. */
	int64_t slice_ns = segment->metadata->slice_ns;

	segment->metadata->slice_ns = waits->options->slice;
	for (size_t i = 0; i < own->page.unnamed.len; i++)
		wait_places_name(places, own->page.unnamed.at[i].place, &batch->samples.keys.at[i],
				 segment);
	segment->metadata->slice_ns = slice_ns;
}

static void fill_shown(struct wait_recording *waits, const struct drain *drain,
		       const struct source_batch *batch, struct stack_namer *segment)
{
	const struct wait_batch *own = batch->own;
	int64_t offset = drain->span.end - drain->time, start = segment->metadata->minute - offset;
	struct wait_sums shown = {};
	struct summed_minute minute = { { start, start + MINUTE },
					segment->metadata->slice_ns,
					{ drain->span.start / MINUTE * MINUTE - offset,
					  drain->time },
					&shown,
					&waits->parked };

	if (waits->named_batch != segment->batch)
		name_places(waits, batch, segment);
	vec_each(charge, &own->page.charges)
		wait_sums_add(&minute, charge);
	wait_sums_write(&shown, &waits->ledger.places, MAX(own->gap, 1), segment);
}

static bool waits_fill_segment(void *self, const struct drain *drain,
			       const struct source_batch *batch, size_t event,
			       struct stack_namer *namer)
{
	struct wait_recording *waits = self;
	const struct wait_batch *own = batch->own;
	struct time_span minute = { namer->metadata->minute, namer->metadata->minute + MINUTE };
	struct time_span covered = span_overlap(drain->span, minute);
	int64_t cpu_before = own_cpu_now();

	if (!span_length(covered) ||
	    (event == PARKED && !own->ends_all && covered.end < minute.end))
		return false;
	if (event == SHOWN) {
		fill_shown(waits, drain, batch, namer);
		span_include(&waits->parked_span, covered);
		namer->metadata->rounds = covered.start == drain->span.start ? own->rounds : 0;
	} else {
		/* A minute in which a thread was parked throughout is one sample, however seen. */
		wait_sums_write(&waits->parked, &waits->ledger.places, MINUTE, namer);
		covered = waits->parked_span;
		waits->parked_span = (struct time_span){};
	}
	vec_push(&namer->metadata->spans, covered);
	/* Packing the rows, and merging them at the minute's end, takes about twice as much again.
	 */
	pace_charge(&waits->pace, 3 * (own_cpu_now() - cpu_before));
	return true;
}

static void waits_free_batch(struct source_batch *batch)
{
	struct wait_batch *own = batch->own;

	vec_free(&own->page.charges);
	vec_free(&own->page.unnamed);
}

const struct sample_source wait_source = {
	.batch_size = sizeof(struct wait_batch),
	.open = waits_open,
	.load = waits_load,
	.start = waits_start,
	.describe = waits_describe,
	.poll = waits_poll,
	.end_span = waits_end_span,
	.switch_buffers = waits_switch_buffers,
	.fill_segment = waits_fill_segment,
	.free_batch = waits_free_batch,
	.close = waits_close,
};
