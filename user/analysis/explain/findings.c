#include "analysis/explain/findings.h"

#include <math.h>

#include "base/clock.h"
#include "base/text.h"
#include "model/name_list.h"

#define SHORT_ASKED_TIME HOUR
#define CONTEXT (30 * MINUTE)
/* The second pass is costly, so it reads only this many episodes for each finding asked for. */
#define EPISODES_FOR_A_FINDING 12
#define MIN_EPISODES 60
#define MAX_EPISODES 600
#define SHARED_PROCESSES 0.3
#define MUCH_SPINNING 0.25

static struct time_span with_context(struct time_span asked)
{
	if (span_length(asked) >= SHORT_ASKED_TIME)
		return asked;
	return (struct time_span){ MAX(asked.start - CONTEXT, 0),
				   asked.end + MIN(CONTEXT, INT64_MAX - asked.end) };
}

int explanation_find_scan_span(const struct selection *selection, struct time_span *scanned)
{
	struct time_span wanted = with_context(selection->span), held;
	int error = source_extent(selection, wanted, &held);

	*scanned = (struct time_span){};
	if (error || !span_length(span_overlap(held, selection->span)))
		return error;
	*scanned = span_overlap(wanted, held);
	/* The first slice may start before the recorder did, and must still be selected. */
	if (held.start > wanted.start)
		scanned->start -= scanned->start % MINUTE;
	return 0;
}

static void search_signals(const struct episode_search *search, struct episodes *episodes)
{
	episodes_free(episodes);
	vec_each(host, &search->scan->hosts)
		vec_each(signal, &host->signals)
			episodes_find(search, host, signal, episodes);
	vec_sort(&episodes->standing_out, episodes_compare, NULL);
}

/* An episode that extends past the asked time may have its cause there, so the search widens. */
static void find_episodes(const struct explanation_request *request, struct episodes *episodes)
{
	struct episode_search search = { request->scan, request->asked, request->asked,
					 span_length(request->asked) < SHORT_ASKED_TIME };

	search_signals(&search, episodes);
	vec_each(episode, &episodes->standing_out)
		search.wanted = span_around(search.wanted, episode->window);
	if (search.excludes_asked && span_length(search.wanted) > span_length(search.asked))
		search_signals(&search, episodes);
}

static void describe_baseline(const struct explanation_request *request,
			      struct explanation *explanation)
{
	vec_each(host, &request->scan->hosts) {
		double all = host_seconds_recorded(request->scan, host, ALL_TIME);
		double outside = all - host_seconds_recorded(request->scan, host, request->asked);

		explanation->has_baseline |= all >= LEAST_BASELINE_SECONDS;
		explanation->baseline_is_outside |= outside >= LEAST_BASELINE_SECONDS;
	}
}

static double shared_processes(const struct details *a, const struct details *b)
{
	autovec weighed_names programs = shares_rank(&a->attribution.programs, 0, SIZE_MAX);
	double shared = 0;

	if (a->cores <= 0 || b->cores <= 0)
		return 0;
	vec_each(program, &programs)
		shared += fmax(
			fmin(program->weight / a->cores,
			     shares_weight_of(&b->attribution.programs, program->name) / b->cores),
			0);
	return shared;
}

/* Returns whether the processes that ran are to blame. For steal, for example, they are not. */
static bool is_of_processes(const struct rule *rule)
{
	return rule->signal == SIGNAL_SAMPLES || rule->signal == SIGNAL_VITAL_BY_CGROUP;
}

/* Returns the share of the effect's time that the cause could account for. */
static double accounts_for(const struct details *cause, const struct details *effect)
{
	const struct episode *a = &cause->episode, *b = &effect->episode;
	bool is_related = name_list_has(b->rule->follows, a->rule->cause) ||
			  (is_of_processes(a->rule) && is_of_processes(b->rule) &&
			   shared_processes(cause, effect) >= SHARED_PROCESSES);
	/* A short and severe episode is not explained by a state that lasted ten times as long. */
	bool is_apart = b->rule->severity >= fmax(a->rule->severity, 2) &&
			span_length(b->window) < span_length(a->window) / 10;

	return a->host == b->host && is_related && !is_apart
		       ? share_of(span_length(span_overlap(a->window, b->window)),
				  span_length(b->window))
		       : 0;
}

static bool is_side_effect(const details_vec *all, const struct details *details)
{
	const struct episode *episode = &details->episode;

	vec_each(other, all)
		if (other->episode.rule->signal == SIGNAL_SAMPLES &&
		    episode_change(episode) <
			    episode->rule->least_share * episode_change(&other->episode) &&
		    accounts_for(other, details) >= 0.5)
			return true;
	return false;
}

/*
 * Adds an episode to the finding that best accounts for it, or makes it a new finding. A general
 * signal can span two incidents, so the shares that they account for are added up.
 */
static void assign_to_finding(struct explanation *explanation, const struct details *details)
{
	struct finding *best = NULL;
	double most = 0, accounted = 0;

	vec_each(finding, &explanation->findings) {
		double share = accounts_for(finding->cause, details);

		accounted += share;
		best = share > most ? finding : best;
		most = fmax(share, most);
	}
	if (!best || accounted < 0.5) {
		vec_push(&explanation->findings,
			 (struct finding){ details, .score = details->episode.score,
					   .other_times = details->episode.other_times });
		return;
	}
	vec_push(&best->effects, &details->episode);
	best->score = fmax(best->score, most * details->episode.score);
}

static int compare_precedence(const void *a, const void *b, void *context)
{
	const struct details *left = a, *right = b;

	return COMPARE(left->rule_number, right->rule_number)
		       ?: episodes_compare(&left->episode, &right->episode, NULL);
}

static int compare_findings(const void *a, const void *b, void *context)
{
	return COMPARE(((const struct finding *)b)->score, ((const struct finding *)a)->score);
}

static void join_episodes(struct explanation *explanation)
{
	details_vec *all = &explanation->details;

	vec_sort(all, compare_precedence, NULL);
	for (int side_effects = false; side_effects <= true; side_effects++)
		vec_each(details, all)
			if (is_side_effect(all, details) == side_effects)
				assign_to_finding(explanation, details);
	vec_sort(&explanation->findings, compare_findings, NULL);
}

static void finding_free(struct finding *finding)
{
	vec_free(&finding->effects);
	waits_free(&finding->waits);
}

static void drop_outside_asked_time(struct explanation *explanation)
{
	size_t kept = 0;

	vec_each(finding, &explanation->findings) {
		if (span_length(span_overlap(finding->cause->episode.window, explanation->asked)))
			explanation->findings.at[kept++] = *finding;
		else
			finding_free(finding);
	}
	explanation->findings.len = kept;
}

static bool run_the_same_code(const struct finding *a, const struct finding *b)
{
	const char *user_code = shares_heaviest(&a->cause->user_code).name;

	return streq(finding_function(a), finding_function(b)) ||
	       (*user_code && streq(user_code, shares_heaviest(&b->cause->user_code).name));
}

static bool are_alike(const struct finding *a, const struct finding *b)
{
	const struct episode *left = &a->cause->episode, *right = &b->cause->episode;

	return left->rule == right->rule && left->host == right->host &&
	       streq(left->subject, right->subject) &&
	       (left->rule->signal != SIGNAL_SAMPLES ||
		(shared_processes(a->cause, b->cause) >= SHARED_PROCESSES &&
		 run_the_same_code(a, b)));
}

/* Merges findings of the same trouble in the same programs, and keeps the worst one. */
static void join_repeats(struct explanation *explanation)
{
	struct finding *kept = explanation->findings.at;

	vec_each(finding, &explanation->findings) {
		struct finding *stronger = explanation->findings.at;

		while (stronger < kept && !are_alike(stronger, finding))
			stronger++;
		if (stronger == kept) {
			*kept++ = *finding;
			continue;
		}
		stronger->other_times += 1 + finding->other_times;
		finding_free(finding);
	}
	explanation->findings.len = kept - explanation->findings.at;
}

static int read_waits(const struct explanation_request *request, struct finding *finding)
{
	struct selection selection = *request->reading->selection;
	const char *host = finding->cause->episode.host->name;

	selection.span = finding->cause->spans[DURING];
	selection.hosts = (string_vec){ &host, 1 };
	return waits_compute(&(struct totals_request){ &selection }, request->totals,
			     WAITS_BY_CALLER, &finding->waits);
}

int explanation_compute(const struct explanation_request *request, struct explanation *explanation)
{
	const episode_vec *episodes = &explanation->episodes.standing_out;
	size_t most = MAX(MIN(request->limit, MAX_EPISODES / EPISODES_FOR_A_FINDING) *
				  EPISODES_FOR_A_FINDING,
			  MIN_EPISODES);

	*explanation = (struct explanation){ span_overlap(request->asked,
							  request->totals->coverage.recorded) };
	explanation->own_ns = request->scan->own_ns;
	describe_baseline(request, explanation);
	find_episodes(request, &explanation->episodes);
	for (size_t i = 0; i < MIN(episodes->len, most); i++)
		details_init(vec_grow_to(&explanation->details, i), request->scan,
			     &explanation->episodes, &episodes->at[i]);

	int error = details_read(&explanation->details, request->reading);

	if (error)
		return error;
	join_episodes(explanation);
	drop_outside_asked_time(explanation);
	join_repeats(explanation);
	for (; explanation->findings.len > request->limit; explanation->unlisted++)
		finding_free(&explanation->findings.at[--explanation->findings.len]);
	vec_each(finding, &explanation->findings)
		if (!error && finding->cause->episode.rule->signal == SIGNAL_SAMPLES &&
		    finding->cause->episode.rule->severity > 1)
			error = read_waits(request, finding);
	return error;
}

void explanation_free(struct explanation *explanation)
{
	vec_each(finding, &explanation->findings)
		finding_free(finding);
	vec_each(details, &explanation->details)
		details_free(details);
	vec_free(&explanation->findings);
	vec_free(&explanation->details);
	episodes_free(&explanation->episodes);
}

static struct spin_evidence evidence_of(const struct finding *finding, enum spin_kind kind)
{
	const struct shares *lock_callers = &finding->cause->lock_callers[kind];
	struct spin_evidence evidence = { kind, shares_heaviest(lock_callers).name };

	vec_each(cores, &lock_callers->weights)
		evidence.cores += *cores;
	return evidence;
}

struct spin_evidence finding_spinning(const struct finding *finding)
{
	struct spin_evidence most = { .lock_caller = "" };

	for (enum spin_kind kind = SPIN_SPINLOCK; spin_kind_is_spinning(kind); kind++)
		if (evidence_of(finding, kind).cores > most.cores)
			most = evidence_of(finding, kind);
	return most;
}

struct spin_evidence finding_interrupts_off(const struct finding *finding)
{
	return evidence_of(finding, SPIN_INTERRUPTS_OFF);
}

const char *finding_function(const struct finding *finding)
{
	struct spin_evidence spinning = finding_spinning(finding),
			     off = finding_interrupts_off(finding);
	struct spin_evidence most = spinning.cores >= off.cores ? spinning : off;

	return most.cores > 0 && most.cores >= MUCH_SPINNING * finding->cause->cores
		       ? most.lock_caller
		       : finding->cause->hot_function;
}

bool clue_reading_has_risen(const struct clue_reading *reading)
{
	return clue_reading_value(reading, DURING) >
	       2 * clue_reading_value(reading, BESIDE) +
		       (streq(reading->clue->unit, "cores") ? 0.1 : 1);
}
