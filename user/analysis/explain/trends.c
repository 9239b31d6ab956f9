#include "analysis/explain/trends.h"

#include "analysis/explain/history/reach.h"

/* This bounds the memory, which grows with the services times the hours. */
#define LONGEST_HISTORY (100 * DAY)
/* A build that came just before the end of the asked time is judged by the hours after that. */
#define AFTERWARDS (4 * HOUR)

/* Finds the whole hours to read. Returns 0 or SOURCE_FAILED. */
static int choose_history(const struct selection *selection, struct time_span asked,
			  struct time_span *history)
{
	struct time_span later = { asked.end, asked.end + MIN(AFTERWARDS, INT64_MAX - asked.end) };
	struct time_span held;
	int error = source_extent(selection, later, &held);

	if (error)
		return error;

	int64_t end = MAX(asked.end, MIN(held.end, later.end)) / HOUR * HOUR;
	int64_t start = MIN(asked.start - (DAYS_A_WEEK + 1) * DAY, asked.end - CREEP_DAYS * DAY);

	start = MAX(MAX(start, end - LONGEST_HISTORY), 0) / HOUR * HOUR;
	*history = reach_back(&(struct reach){ selection, SERVICE_AGGREGATION },
			      (struct time_span){ start, end });
	return 0;
}

static void search_services(const struct survey *survey, struct time_span asked,
			    struct trends *trends)
{
	vec_each(service, &trends->history.list) {
		const struct surveyed_host *host = survey_find_host(survey, service->host);

		if (!host)
			continue;

		autofree struct service_hour *hours = service_hours(&trends->history, service);
		const struct trend_search search = { &trends->history, service, hours, asked,
						     host->identity->size_factor };

		creep_find(&search, &trends->list);
		new_builds_find(&search, &trends->list);
	}
}

static bool began_in(const struct trend *trend, struct time_span asked)
{
	int64_t start = trend->window.start;

	return spans_meet(
		(struct time_span){ start - trend->start_blur + MINUTE, start + trend->start_blur },
		asked);
}

int trends_find(const struct totals_request *request, const struct survey *survey,
		struct time_span asked, struct trends *trends)
{
	struct selection selection = *request->selection;
	size_t kept = 0;

	/* Coarse stacks cannot serve these filters, and a PID does not outlast a restart. */
	if (selection.clickhouse.url || selection.has_pattern || selection.cpus.len ||
	    selection.pids.len || selection.tids.len)
		return 0;

	int error = choose_history(request->selection, asked, &selection.span);

	if (error || span_length(selection.span) < 2 * DAY)
		return error;
	error = service_history_read(
		&(struct totals_request){ &selection, .show_progress = request->show_progress },
		&trends->history);
	if (!error)
		search_services(survey, asked, trends);
	vec_each(trend, &trends->list) {
		if (!error && trend->new_build)
			error = new_build_find_start(request, trend);
		if (!trend->new_build || began_in(trend, asked))
			trends->list.at[kept++] = *trend;
	}
	trends->list.len = kept;
	return error;
}

void trends_free(struct trends *trends)
{
	service_history_free(&trends->history);
	vec_free(&trends->list);
}

struct episode trend_as_episode(const struct trend *trend, const struct survey *survey,
				struct time_span asked)
{
	const struct host_signals *host = survey_find_host(survey, trend->service->host)->identity;
	double size = (trend->level - trend->usual) / signal_least_change(host, trend->rule);
	/* Its days must not make it outrank the incident that a short time was asked about. */
	double seconds = share_of(MIN(span_length(asked) / 24, HOUR), SECOND);

	return (struct episode){ trend->rule,
				 trend->rule,
				 host,
				 trend->service->name,
				 .window = trend->window,
				 .level = trend->level,
				 .peak = trend->peak,
				 .usual = trend->usual,
				 .score = episode_score(trend->rule, size, seconds) };
}
