#include "analysis/explain/explanation.h"

#include "analysis/explain/edges.h"
#include "analysis/explain/labels.h"
#include "analysis/explain/routine.h"
#include "analysis/explain/usual.h"
#include "store/archive/block_names.h"

/* An episode still goes on if it ends this near the end of a recording that is this fresh. */
#define NEAR_THE_END (3 * SECOND)
#define FRESH MINUTE
#define CONTEXT (30 * MINUTE)
/* The second pass is costly, so it reads only this many episodes for each finding asked for. */
#define EPISODES_FOR_A_FINDING 12
#define MIN_EPISODES 60
#define MAX_EPISODES 600
/* After so many rows it stops as soon as it has enough findings... */
#define ROW_BUDGET 3000000
/* ...or has read this many for each that was asked for. */
#define ROWS_FOR_A_FINDING 1000000

/* Both ends go to where blocks end, since a part of a block must be read from its minutes. */
static struct time_span with_context(struct time_span asked)
{
	int64_t context = span_length(asked) < SHORT_ASKED_TIME ? CONTEXT - SHORTEST_BLOCK : 0;

	return span_widen_to((struct time_span){ MAX(asked.start - context, 0),
						 asked.end + MIN(context, INT64_MAX - asked.end) },
			     SHORTEST_BLOCK);
}

int explanation_find_scan_span(const struct selection *selection, struct time_span *scanned)
{
	struct time_span wanted = with_context(selection->span), held;
	int error = source_extent(selection, wanted, &held);

	*scanned = (struct time_span){};
	if (error || !spans_meet(held, selection->span))
		return error;
	*scanned = span_overlap(wanted, held);
	/* The first slice may start before the recorder did, and must still be selected. */
	if (held.start > wanted.start)
		scanned->start -= scanned->start % MINUTE;
	return 0;
}

/* The totals of a long time only tell what was recorded. Its days are scanned afterwards. */
const struct row_observer *explanation_start(struct explanation *explanation,
					     struct time_span scanned)
{
	*explanation = (struct explanation){};
	if (span_length(scanned) > LONGEST_SCAN)
		return &overview_observer;
	scan_init(&explanation->scan, scanned);
	return &explanation->scan.observer;
}

static int fill_survey(const struct explanation_request *request, struct explanation *explanation)
{
	struct time_span scanned = request->reading->selection->span;

	if (span_length(scanned) > LONGEST_SCAN)
		return survey_read_days(&explanation->survey, request->reading, request->totals);
	survey_add_scan(&explanation->survey, &explanation->scan,
			(struct survey_part){ scanned, scanned, request->asked });
	scan_free(&explanation->scan);
	explanation->scan = (struct scan){};
	return 0;
}

static void add_lasting(left_out_vec *list, struct left_out signal, unsigned of_days)
{
	signal.of_days = of_days;
	if (signal.days)
		vec_push(list, signal);
}

static void list_lasting_signals(struct explanation *explanation)
{
	vec_each(host, &explanation->survey.hosts) {
		vec_each(signal, &host->signals)
			add_lasting(&explanation->always_high, signal->always_high,
				    host->scan_count);
	}
}

/* The episodes of each signal are adjacent in the list. */
static episode_vec list_episodes(const struct survey *survey, struct time_span wanted)
{
	episode_vec episodes = {};

	vec_each(host, &survey->hosts)
		vec_each(signal, &host->signals)
			vec_each(episode, &signal->episodes)
				if (spans_meet(episode->window, wanted))
					vec_push(&episodes, *episode);
	return episodes;
}

/* An episode that extends past a short asked time may have its cause there. */
static struct time_span choose_wanted_time(const struct survey *survey, struct time_span asked)
{
	if (span_length(asked) >= SHORT_ASKED_TIME)
		return asked;

	autovec episode_vec episodes = list_episodes(survey, asked);

	vec_each(episode, &episodes)
		if (!episode->period)
			asked = span_around(asked, episode->window);
	return asked;
}

static episode_vec strongest_of(const episode_vec *episodes, episode_vec *weaker)
{
	episode_vec strongest = {};
	autovec episode_vec of_signal = {};

	vec_each(episode, episodes) {
		vec_push(&of_signal, *episode);
		if (episode < &vec_last(episodes) && episodes_share_signal(episode, episode + 1))
			continue;
		episodes_keep_strongest(&of_signal, &strongest, weaker);
		of_signal.len = 0;
	}
	vec_sort(&strongest, episodes_compare, NULL);
	return strongest;
}

/* An episode cannot be judged without those that may be its cause. */
static bool goes_with(const struct details *strongest, const struct details *other)
{
	struct time_span window = strongest->episode.window;

	return details_cover(strongest, other) ||
	       (other->episode.host == strongest->episode.host &&
		4 * span_length(span_overlap(other->episode.window, window)) >=
			span_length(window));
}

/* Reads the first of the waiting episodes and those that go with it. Returns 0 or SOURCE_FAILED. */
static int read_next(const struct totals_request *request, details_vec *waiting,
		     struct explanation *explanation, uint64_t *rows_read)
{
	const struct details strongest = *waiting->at;
	autovec details_vec batch = {};
	size_t kept = 0;

	vec_each(details, waiting) {
		if (details == waiting->at || goes_with(&strongest, details))
			vec_push(&batch, *details);
		else
			waiting->at[kept++] = *details;
	}
	waiting->len = kept;

	int error = details_read(&batch, request, &explanation->survey, rows_read);

	vec_each(details, &batch) {
		if (!details_label(details)) {
			details_free(details);
			continue;
		}
		error = error ?: edges_sharpen(details, request);
		vec_push(&explanation->of_episodes, *details);
	}
	return error;
}

/* A finding is settled if no episode that is still waiting can outrank it. */
static bool has_enough(const struct explanation_request *request, struct explanation *explanation,
		       const details_vec *waiting, uint64_t rows_read)
{
	if (rows_read < ROW_BUDGET)
		return false;

	CLEANUP(findings_free)
	finding_vec findings = findings_join(&explanation->of_episodes, &explanation->of_trends,
					     explanation->asked);

	return rows_read / ROWS_FOR_A_FINDING >= request->limit ||
	       (findings.len >= request->limit &&
		findings.at[request->limit - 1].score >= waiting->at->episode.score);
}

static bool is_asked(const struct explanation *explanation, const struct episode *episode)
{
	return spans_meet(episode->window, explanation->asked);
}

/* One incident raises several signals, so those of the same time count once. */
static size_t count_unread(const struct explanation *explanation, episode_vec *unread)
{
	size_t count = 0;

	vec_sort(unread, episodes_compare_starts, NULL);
	vec_each(episode, unread) {
		bool is_new = is_asked(explanation, episode) &&
			      (episode == unread->at || !episodes_meet(episode, episode - 1));

		vec_each(details, &explanation->of_episodes)
			is_new &= !episodes_meet(episode, &details->episode);
		count += is_new;
	}
	return count;
}

static int read_episodes(const struct explanation_request *request, const episode_vec *episodes,
			 struct explanation *explanation)
{
	size_t most = MAX(MIN(request->limit, MAX_EPISODES / EPISODES_FOR_A_FINDING) *
				  EPISODES_FOR_A_FINDING,
			  MIN_EPISODES);
	autovec episode_vec strongest = strongest_of(episodes, &explanation->weaker);
	autovec episode_vec unread = {};
	autovec details_vec waiting = {};
	uint64_t rows_read = 0;
	int error = 0;

	vec_each(episode, &strongest) {
		if (waiting.len < most)
			vec_push(&waiting, details_of_episode(&explanation->survey, episode));
		else
			vec_push(&unread, *episode);
	}
	while (waiting.len && !error && !has_enough(request, explanation, &waiting, rows_read))
		error = read_next(request->reading, &waiting, explanation, &rows_read);
	vec_each(details, &waiting) {
		vec_push(&unread, details->episode);
		details_free(details);
	}
	explanation->unread = count_unread(explanation, &unread);
	return error;
}

static void keep_kind_of_time(episode_vec *episodes, enum time_kind time)
{
	size_t kept = 0;

	vec_each(episode, episodes)
		if (time == TIME_WALL ||
		    (episode->rule->signal == SIGNAL_WAITS) == (time == TIME_WAIT))
			episodes->at[kept++] = *episode;
	episodes->len = kept;
}

static int find_episodes(const struct explanation_request *request, struct explanation *explanation)
{
	const struct survey *survey = &explanation->survey;
	autovec episode_vec episodes =
		list_episodes(survey, choose_wanted_time(survey, request->asked));
	const struct usual_request usual = { request->reading, survey, request->asked,
					     USUAL_NAMED };

	routine_set_aside(&episodes, &explanation->routine);
	episodes_drop_twins(&episodes);

	int error = usual_set_aside(&usual, &episodes, &explanation->usual);

	if (request->time == TIME_WALL)
		explanation->swings = routine_drop_swings(&episodes, &explanation->always_high,
							  explanation->asked);
	episodes_add_faint(&episodes, survey);
	keep_kind_of_time(&episodes, request->time);
	return error ?: read_episodes(request, &episodes, explanation);
}

static int find_trends(const struct explanation_request *request, struct explanation *explanation)
{
	int error = trends_find(request->reading, &explanation->survey, explanation->asked,
				&explanation->trends);

	vec_each(trend, &explanation->trends.list)
		vec_push(&explanation->of_trends,
			 (struct details){
				 trend_as_episode(trend, &explanation->survey, explanation->asked),
				 trend });
	return error;
}

static int read_waits(const struct explanation_request *request, struct finding *finding)
{
	struct selection selection = *request->reading->selection;
	const char *host = finding->cause->episode.host->name;

	selection.span =
		span_overlap(finding->cause->times.spans[DURING], finding->cause->episode.window);
	selection.hosts = (string_vec){ &host, 1 };
	return waits_compute(&(struct totals_request){ &selection }, request->totals,
			     WAITS_BY_CALLER, &finding->waits);
}

/* Reads what is needed only to show a finding. Returns 0 or SOURCE_FAILED. */
static int complete(const struct explanation_request *request, struct explanation *explanation,
		    struct finding *finding)
{
	const struct rule *rule = finding->cause->episode.rule;

	vec_each(details, &explanation->of_trends)
		if (details == finding->cause)
			return details_read_trend(details, request->reading);

	int error = circumstances_find(request->reading, finding->cause, &finding->circumstances);

	if (error)
		return error;
	if (rule->signal == SIGNAL_WAITS)
		return behind_find(request->reading, finding->cause, finding_function(finding),
				   &finding->behind);
	return rule->signal == SIGNAL_SAMPLES && rule->severity > 1 ? read_waits(request, finding)
								    : 0;
}

static int compare_starts(const void *a, const void *b, void *context)
{
	return COMPARE(((const struct time_span *)a)->start, ((const struct time_span *)b)->start);
}

static void complete_times(const struct explanation *explanation, struct finding *finding)
{
	const struct episode *worst = &finding->cause->episode;
	const struct surveyed_host *host =
		survey_find_host(&explanation->survey, worst->host->name);
	int64_t end = host->recorded.len ? vec_last(&host->recorded).span.end : 0;

	vec_each(episode, &explanation->weaker)
		if (worst->other_times && episodes_share_signal(episode, worst) &&
		    is_asked(explanation, episode))
			vec_push(&finding->times, episode->window);
	vec_sort(&finding->times, compare_starts, NULL);
	finding->is_ongoing = !finding->cause->trend &&
			      vec_last(&finding->times).end + NEAR_THE_END >= end &&
			      llabs(clock_read(CLOCK_REALTIME) - end) <= FRESH;
}

static int compare_urgency(const void *a, const void *b, void *context)
{
	const struct finding *left = a, *right = b;

	return COMPARE(right->is_ongoing, left->is_ongoing) ?: COMPARE(right->score, left->score) ?: COMPARE(left->times.at->start, right->times.at->start);
}

bool explanation_is_saturated(const struct explanation *explanation)
{
	vec_each(steady, &explanation->always_high)
		if (steady->episode.rule->signal == SIGNAL_SATURATION)
			return true;
	return false;
}

int explanation_compute(const struct explanation_request *given, struct explanation *explanation)
{
	struct selection selection = *given->reading->selection;
	struct totals_request reading = *given->reading;
	struct explanation_request request = *given;
	finding_vec *findings = &explanation->findings;

	/* Otherwise each read would take the event of its own newest minute. */
	selection.event = given->totals->event;
	reading.selection = &selection;
	request.reading = &reading;
	explanation->asked = span_overlap(given->asked, given->totals->coverage.recorded);

	int error = fill_survey(&request, explanation);

	list_lasting_signals(explanation);
	if (request.time != TIME_WAIT && !request.skips_history)
		error = error ?: find_trends(&request, explanation);
	error = error ?: find_episodes(&request, explanation);
	if (error)
		return error;
	*findings = findings_join(&explanation->of_episodes, &explanation->of_trends,
				  explanation->asked);
	vec_each(finding, findings)
		complete_times(explanation, finding);
	vec_sort(findings, compare_urgency, NULL);
	for (; findings->len > request.limit; explanation->unlisted++)
		finding_free(&findings->at[--findings->len]);
	vec_each(finding, findings)
		error = error ?: complete(&request, explanation, finding);
	return error;
}

static void free_all_details(details_vec *all)
{
	vec_each(details, all)
		details_free(details);
	vec_free(all);
}

void explanation_free(struct explanation *explanation)
{
	findings_free(&explanation->findings);
	vec_each(usual, &explanation->usual)
		free(usual->program);
	vec_free(&explanation->usual);
	vec_free(&explanation->always_high);
	vec_free(&explanation->routine);
	vec_free(&explanation->weaker);
	free_all_details(&explanation->of_episodes);
	free_all_details(&explanation->of_trends);
	trends_free(&explanation->trends);
	survey_free(&explanation->survey);
	scan_free(&explanation->scan);
}
