/*
 * Each function keeps one open window, which core/changes.h extends or starts anew. Its best window
 * must then pass a test that allows for the number of tries: every function, from every second.
 */
#include "analysis/time/bursts.h"

#include <math.h>

#include "analysis/core/changes.h"
#include "base/clock.h"

#define SECONDS 60
#define MIN_RATIO 3.0
#define MIN_SAMPLES 10
#define FALSE_ALARM_CHANCE 0.002
/* A caller is listed beside its callee only if its burst is this many times larger. */
#define SAME_BURST_RATIO 1.3
#define MAX_CANDIDATES 2000

struct tally {
	struct amount total;
	uint64_t self_samples, heaviest_samples;
	uint32_t heaviest_stack;
};

/* The time recorded, and the weight of all samples, up to some moment. */
struct progress {
	int64_t time, recorded;
	uint64_t weight;
};

struct window {
	struct progress start, end;
	struct tally sum;
	double evidence;
};

struct tracked {
	struct amount usual;
	struct window open, best;
	struct tally *seconds; /* The current minute's tallies, or NULL. */
	uint64_t last_counted;
};

struct scanner {
	const struct totals *totals;
	struct function_table *functions;
	VEC(struct tracked) tracked;
	u32_vec active;
	int64_t minute, slice, recorded;
	/* In a block's sum, each of the "seconds" is one of its slices. */
	int64_t tick, length;
	uint64_t weights[SECONDS], stacks_counted;
	struct progress progress;
};

static double expected_samples(const struct scanner *scanner, const struct tracked *tracked,
			       const struct window *window)
{
	return (double)tracked->usual.samples *
	       (double)MAX(window->end.recorded - window->start.recorded, SECOND) /
	       (double)scanner->recorded;
}

static struct stretch stretch_of(const struct scanner *scanner, const struct tracked *tracked,
				 const struct window *window)
{
	double expected = expected_samples(scanner, tracked, window);

	return (struct stretch){ (double)window->sum.total.samples, expected,
				 (MIN_RATIO - 1) * expected };
}

static void add_tally(struct tally *to, const struct tally *more)
{
	amount_add(&to->total, more->total);
	to->self_samples += more->self_samples;
	if (more->heaviest_samples > to->heaviest_samples) {
		to->heaviest_samples = more->heaviest_samples;
		to->heaviest_stack = more->heaviest_stack;
	}
}

static void advance(const struct scanner *scanner, struct tracked *tracked, struct window alone)
{
	struct window longer = tracked->open;

	longer.end = alone.end;
	add_tally(&longer.sum, &alone.sum);
	tracked->open = change_goes_on(stretch_of(scanner, tracked, &tracked->open),
				       stretch_of(scanner, tracked, &longer),
				       stretch_of(scanner, tracked, &alone))
				? longer
				: alone;
	tracked->open.evidence = change_evidence(stretch_of(scanner, tracked, &tracked->open));
	if (tracked->open.evidence > tracked->best.evidence)
		tracked->best = tracked->open;
}

static void finish_minute(struct scanner *scanner)
{
	int64_t tick = scanner->tick ?: SECOND;
	int64_t step = scanner->slice % tick ? 1 : MAX(scanner->slice / tick, 1);
	struct progress edges[SECONDS + 1];

	for (int second = 0; second <= SECONDS; second++) {
		int64_t time = scanner->minute + MIN(second * tick, scanner->length);

		/* A late file goes back into the time of the sum before it. */
		scanner->progress.recorded +=
			coverage_time_in(&scanner->totals->coverage,
					 (struct time_span){ scanner->progress.time, time }) -
			coverage_time_in(&scanner->totals->coverage,
					 (struct time_span){ time, scanner->progress.time });
		scanner->progress.time = time;
		scanner->progress.weight += second ? scanner->weights[second - 1] : 0;
		edges[second] = scanner->progress;
	}
	vec_each(function, &scanner->active) {
		struct tracked *tracked = &scanner->tracked.at[*function];

		for (int64_t second = 0; second < SECONDS; second++)
			if (tracked->seconds[second].total.samples)
				advance(scanner, tracked,
					(struct window){ edges[second],
							 edges[MIN(second + step, SECONDS)],
							 tracked->seconds[second] });
		free(tracked->seconds);
		tracked->seconds = NULL;
	}
	scanner->active.len = 0;
	scanner->slice = 0;
	memset(scanner->weights, 0, sizeof(scanner->weights));
}

static void add_to_functions(struct scanner *scanner, uint32_t number, int64_t second,
			     struct amount amount)
{
	struct stack stack = profile_stack(scanner->functions->profile, number);
	size_t self = function_self_depth(scanner->functions, stack);

	scanner->stacks_counted++;
	scanner->weights[second] += amount.weight;
	for (size_t depth = stack.depth; depth-- > MIN(stack.depth - 1, 1);) {
		uint32_t function = function_of(scanner->functions, stack, depth);
		struct tracked *tracked = vec_grow_to(&scanner->tracked, function);

		if (tracked->last_counted == scanner->stacks_counted)
			continue;
		tracked->last_counted = scanner->stacks_counted;
		if (!tracked->seconds) {
			tracked->seconds = must_calloc(SECONDS, sizeof(struct tally));
			vec_push(&scanner->active, function);
		}
		add_tally(&tracked->seconds[second],
			  &(struct tally){ amount, depth == self ? amount.samples : 0,
					   amount.samples, number });
	}
}

static void add_to_function_seconds(void *context, const struct row_filter *filter,
				    selected_rows *rows)
{
	struct scanner *scanner = context;
	const struct metadata *metadata = filter->metadata;
	int64_t tick = metadata->summed_ns ? MAX(metadata->slice_ns, metadata->summed_ns / SECONDS)
					   : SECOND;
	struct amount run = {};

	if ((metadata->minute != scanner->minute || tick != scanner->tick) && scanner->active.len)
		finish_minute(scanner);
	scanner->tick = tick;
	scanner->length = metadata->summed_ns ?: MINUTE;
	scanner->minute = metadata->minute;
	scanner->slice = MAX(scanner->slice, metadata->slice_ns);
	vec_each(selected, rows) {
		const struct row *row = selected->row;
		int64_t second = row->slice * metadata->slice_ns / tick;

		amount_add(&run, selected->amount);
		if (selected < &vec_last(rows) && selected[1].row->stack == row->stack &&
		    selected[1].row->slice * metadata->slice_ns / tick == second)
			continue;
		add_to_functions(scanner, row->stack, second, run);
		run = (struct amount){};
	}
}

static void sum_usual(struct scanner *scanner)
{
	const struct totals *totals = scanner->totals;

	for (uint32_t place = 0; place < totals->by_place.len; place++) {
		struct stack stack = totals_stack(totals, place);

		scanner->stacks_counted++;
		for (size_t depth = MIN(stack.depth - 1, 1); depth < stack.depth; depth++) {
			struct tracked *tracked = vec_grow_to(
				&scanner->tracked, function_of(scanner->functions, stack, depth));

			if (tracked->last_counted != scanner->stacks_counted)
				amount_add(&tracked->usual, totals->by_place.at[place]);
			tracked->last_counted = scanner->stacks_counted;
		}
	}
}

/* When a whole chain of calls bursts together, this favours the one with the self time. */
static double strength(const struct window *window)
{
	return window->evidence *
	       (1 + 0.25 * share_of(window->sum.self_samples, window->sum.total.samples));
}

static int compare_candidates(const void *a, const void *b, void *context)
{
	const struct scanner *scanner = context;
	uint32_t left = *(const uint32_t *)a, right = *(const uint32_t *)b;

	/* A tie goes to the later number, which is that of the callee. */
	return COMPARE(strength(&scanner->tracked.at[right].best),
		       strength(&scanner->tracked.at[left].best))
		       ?: COMPARE(right, left);
}

static bool is_on_stack_of(struct scanner *scanner, uint32_t function, const struct window *window)
{
	struct stack stack = profile_stack(scanner->functions->profile, window->sum.heaviest_stack);

	for (size_t depth = 0; depth < stack.depth; depth++)
		if (function_of(scanner->functions, stack, depth) == function)
			return true;
	return false;
}

static double excess(const struct scanner *scanner, const struct tracked *tracked)
{
	return (double)tracked->best.sum.total.samples -
	       expected_samples(scanner, tracked, &tracked->best);
}

static bool says_the_same(struct scanner *scanner, uint32_t weaker, uint32_t stronger)
{
	const struct tracked *a = &scanner->tracked.at[weaker], *b = &scanner->tracked.at[stronger];

	return a->best.start.time < b->best.end.time && b->best.start.time < a->best.end.time &&
	       excess(scanner, a) < SAME_BURST_RATIO * excess(scanner, b) &&
	       (is_on_stack_of(scanner, weaker, &b->best) ||
		is_on_stack_of(scanner, stronger, &a->best));
}

static struct burst describe(const struct scanner *scanner, uint32_t number)
{
	const struct function *function = function_at(scanner->functions, number);
	const struct tracked *tracked = &scanner->tracked.at[number];
	const struct window *best = &tracked->best;
	uint64_t weight = best->sum.total.weight;

	return (struct burst){
		function_string(scanner->functions, function->name),
		function_string(scanner->functions, function->dso),
		function->kind,
		{ best->start.time, best->end.time },
		best->sum.total,
		.rate = share_of(weight, best->end.recorded - best->start.recorded),
		.usual_rate = share_of(tracked->usual.weight, scanner->recorded),
		.share = share_of(weight, best->end.weight - best->start.weight),
		.usual_share = share_of(tracked->usual.weight, scanner->totals->all.weight),
		.evidence = best->evidence,
	};
}

static void choose(struct scanner *scanner, struct bursts *bursts)
{
	double trials = (double)scanner->tracked.len * (double)scanner->recorded / SECOND;
	autovec u32_vec candidates = {}, kept = {};

	for (uint32_t function = 0; function < scanner->tracked.len; function++) {
		const struct window *best = &scanner->tracked.at[function].best;

		if (best->sum.total.samples >= MIN_SAMPLES &&
		    best->evidence > log(trials / FALSE_ALARM_CHANCE) &&
		    function_at(scanner->functions, function)->kind != FRAME_INCOMPLETE)
			vec_push(&candidates, function);
	}
	vec_sort(&candidates, compare_candidates, scanner);
	candidates.len = MIN(candidates.len, MAX_CANDIDATES);
	vec_each(candidate, &candidates) {
		bool is_new = true;

		vec_each(stronger, &kept)
			is_new = is_new && !says_the_same(scanner, *candidate, *stronger);
		if (is_new)
			vec_push(&kept, *candidate);
	}
	vec_each(function, &kept)
		vec_push(&bursts->rows, describe(scanner, *function));
}

int bursts_compute(const struct totals_request *request, const struct totals *totals, int64_t step,
		   struct bursts *bursts)
{
	const struct coverage *coverage = &totals->coverage;
	struct scanner scanner = { totals, &bursts->functions,
				   .recorded = coverage_time_in(coverage, coverage->recorded) };
	struct totals_request second = *request;
	struct selection same_time = *request->selection;
	CLEANUP(totals_free) struct totals again;

	*bursts = (struct bursts){ { &totals->profile, .by_dso = true } };
	sum_usual(&scanner);
	/* The functions keep their numbers, but the second pass numbers its frames afresh. */
	bursts->functions.profile = &again.profile;
	bursts->functions.of_frame.len = 0;
	same_time.span.end = MIN(same_time.span.end, coverage->recorded.end);
	second.selection = &same_time;
	second.observer = &(struct row_observer){ add_to_function_seconds,
						  &scanner,
						  { SECOND, DIM_FILE, .vitals = OWNER_VITALS,
						    .file_period = step } };

	int error = totals_compute(&second, &again);

	finish_minute(&scanner);
	bursts->thinning = again.coverage.source.thinning;
	choose(&scanner, bursts);
	bursts->functions.profile = NULL;
	vec_free(&scanner.tracked);
	vec_free(&scanner.active);
	return error;
}

void bursts_free(struct bursts *bursts)
{
	function_table_free(&bursts->functions);
	vec_free(&bursts->rows);
}
