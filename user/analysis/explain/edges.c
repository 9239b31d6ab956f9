#include "analysis/explain/edges.h"

#include <math.h>

#include "base/text.h"

#define LONGEST_EPISODE MINUTE
#define REACH (10 * SECOND)
/* A longer stretch without the function is another phase of the episode, and not noise. */
#define MOST_BLUR (6 * SECOND)
#define MOST_SECONDS ((LONGEST_EPISODE + 2 * REACH) / SECOND)
/* The function must have run this many times as much in the episode as around it. */
#define DISTINCT 3
/* Or one stray sample would stretch the episode by any length. */
#define LEAST_USUAL_SHARE 0.05

struct tracer {
	const struct details *details;
	struct time_span span;
	struct function_table functions;
	struct service_table services;
	double weights[MOST_SECONDS];
};

static bool has_suspect(struct tracer *tracer, struct stack stack)
{
	struct function_table *functions = &tracer->functions;

	for (size_t depth = 1; depth < stack.depth; depth++) {
		uint32_t function = function_of(functions, stack, depth);

		if (streq(function_string(functions, function_at(functions, function)->name),
			  tracer->details->code.suspect.name))
			return true;
	}
	return false;
}

static void add_rows(void *context, const struct row_filter *filter, selected_rows *rows)
{
	struct tracer *tracer = context;

	if (filter->metadata->slice_ns > SECOND)
		return;
	tracer->functions.profile = filter->profile;
	service_table_enter_file(&tracer->services);
	vec_each(selected, rows) {
		const struct row *row = selected->row;
		uint64_t second =
			(row_filter_slice(filter, row).start - tracer->span.start) / SECOND;
		uint32_t service = service_of_row(&tracer->services, filter, row);

		if (second < MOST_SECONDS &&
		    streq(service_table_name(&tracer->services, service),
			  tracer->details->episode.service) &&
		    has_suspect(tracer, profile_stack(filter->profile, row->stack)))
			tracer->weights[second] += (double)selected->amount.weight;
	}
}

static double weight_in(const struct tracer *tracer, struct time_span span)
{
	double sum = 0;

	for (int64_t time = span.start; time < span.end; time += SECOND)
		sum += tracer->weights[(time - tracer->span.start) / SECOND];
	return sum;
}

/* Returns the seconds whose samples fit the raised level best, by their Poisson likelihood. */
static struct time_span likeliest_span(const struct tracer *tracer, double usual, double raised)
{
	struct time_span best = {}, run = { tracer->span.start, tracer->span.start };
	double most = 0, evidence = 0;

	for (const double *weight = tracer->weights; run.end < tracer->span.end; weight++) {
		run.end += SECOND;
		evidence += *weight * log(raised / usual) - (raised - usual);
		if (evidence <= 0) {
			evidence = 0;
			run.start = run.end;
		} else if (evidence > most) {
			most = evidence;
			best = run;
		}
	}
	return best;
}

static void move_edges(const struct tracer *tracer, struct time_span *window)
{
	double inside = weight_in(tracer, *window);
	double raised = inside * share_of(SECOND, span_length(*window));
	double usual = (weight_in(tracer, tracer->span) - inside) * share_of(SECOND, 2 * REACH);

	if (raised <= DISTINCT * usual)
		return;

	struct time_span found =
		likeliest_span(tracer, fmax(usual, LEAST_USUAL_SHARE * raised), raised);

	if (2 * span_length(span_overlap(found, *window)) < span_length(*window))
		return;
	if (llabs(found.start - window->start) <= MOST_BLUR)
		window->start = found.start;
	if (llabs(found.end - window->end) <= MOST_BLUR)
		window->end = found.end;
}

int edges_sharpen(struct details *details, const struct totals_request *request)
{
	struct episode *episode = &details->episode;

	if (!rule_follows_service(episode->measure) || episode->measure->is_fall ||
	    !details->code.suspect.name || details->times.grain ||
	    span_length(episode->window) > LONGEST_EPISODE)
		return 0;

	struct tracer tracer = { details,
				 { episode->window.start - REACH, episode->window.end + REACH } };
	const struct row_observer observer = {
		add_rows, &tracer, { 0, DIM_FILE | DIM_OWNER }, .needs_owners = true
	};
	const char *host = episode->host->name;
	struct selection selection = *request->selection;
	CLEANUP(totals_free) struct totals totals;

	selection.span = tracer.span;
	selection.hosts = (string_vec){ &host, 1 };

	int error = totals_compute(
		&(struct totals_request){ &selection, WEIGHT_CPU, .observer = &observer }, &totals);

	if (!error)
		move_edges(&tracer, &episode->window);
	function_table_free(&tracer.functions);
	service_table_free(&tracer.services);
	return error;
}
