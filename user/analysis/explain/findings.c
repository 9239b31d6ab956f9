#include "analysis/explain/findings.h"

#include <math.h>

#include "base/clock.h"
#include "base/text.h"
#include "model/names/name_list.h"

#define SHARED_PROCESSES 0.3
#define MUCH_SPINNING 0.25
/* A rise that is shorter, or this many times larger than a new build's, has a cause of its own. */
#define LASTING (10 * MINUTE)
#define BEYOND_BUILD 2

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
	return rule_sums_stacks(rule) || rule->signal == SIGNAL_VITAL_BY_CGROUP;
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
static void assign_to_finding(finding_vec *findings, const struct details *details)
{
	struct finding *best = NULL;
	double most = 0, accounted = 0;

	vec_each(finding, findings) {
		double share = accounts_for(finding->cause, details);

		accounted += share;
		best = share > most ? finding : best;
		most = fmax(share, most);
	}
	if (!best || accounted < 0.5) {
		vec_push(findings, (struct finding){ details, .score = details->episode.score,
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

static void join_episodes(details_vec *all, finding_vec *findings)
{
	vec_sort(all, compare_precedence, NULL);
	for (int side_effects = false; side_effects <= true; side_effects++)
		vec_each(details, all)
			if (is_side_effect(all, details) == side_effects)
				assign_to_finding(findings, details);
}

void finding_free(struct finding *finding)
{
	vec_free(&finding->effects);
	waits_free(&finding->waits);
	behind_free(&finding->behind);
}

static void drop_outside(finding_vec *findings, struct time_span asked)
{
	size_t kept = 0;

	vec_each(finding, findings) {
		if (spans_meet(finding->cause->episode.window, asked))
			findings->at[kept++] = *finding;
		else
			finding_free(finding);
	}
	findings->len = kept;
}

static bool run_the_same_code(const struct finding *a, const struct finding *b)
{
	const char *user_code = shares_heaviest(&a->cause->code.user_code).name;

	return streq(finding_function(a), finding_function(b)) ||
	       (*user_code && streq(user_code, shares_heaviest(&b->cause->code.user_code).name));
}

static bool are_alike(const struct finding *a, const struct finding *b)
{
	const struct episode *left = &a->cause->episode, *right = &b->cause->episode;

	return !a->cause->trend && left->rule == right->rule && left->host == right->host &&
	       streq(left->subject, right->subject) &&
	       (left->rule->signal != SIGNAL_SAMPLES ||
		(shared_processes(a->cause, b->cause) >= SHARED_PROCESSES &&
		 run_the_same_code(a, b)));
}

/* Merges findings of the same trouble in the same programs, and keeps the worst one. */
static void join_repeats(finding_vec *findings)
{
	struct finding *kept = findings->at;

	vec_each(finding, findings) {
		struct finding *stronger = findings->at;

		while (stronger < kept && !are_alike(stronger, finding))
			stronger++;
		if (stronger == kept) {
			*kept++ = *finding;
			continue;
		}
		stronger->other_times += 1 + finding->other_times;
		finding_free(finding);
	}
	findings->len = kept - findings->at;
}

/* A costlier build also makes an episode of load, if the scan has enough time before it. */
static bool is_due_to_build(const struct details *details, const struct details *build)
{
	const struct episode *episode = &details->episode;
	const char *program = basename(build->trend->service->path);
	int64_t length = span_length(episode->window);

	return build->trend->new_build && episode->host == build->episode.host &&
	       episode->rule->signal == SIGNAL_SAMPLES && episode->rule->severity < 2 &&
	       length >= LASTING &&
	       2 * span_length(span_overlap(episode->window, build->episode.window)) >=
		       MIN(length, span_length(build->episode.window)) &&
	       episode_change(episode) <= BEYOND_BUILD * episode_change(&build->episode) &&
	       shares_weight_of(&details->attribution.programs, program) >=
		       SHARED_PROCESSES * details->cores;
}

static void add_trend(finding_vec *findings, const struct details *trend)
{
	struct finding added = { trend, .score = trend->episode.score };
	size_t kept = 0;

	vec_each(finding, findings) {
		if (!is_due_to_build(finding->cause, trend)) {
			findings->at[kept++] = *finding;
			continue;
		}
		vec_push(&added.effects, &finding->cause->episode);
		added.score = fmax(added.score, finding->score);
		finding_free(finding);
	}
	findings->len = kept;
	vec_push(findings, added);
}

finding_vec findings_join(details_vec *episodes, const details_vec *trends, struct time_span asked)
{
	finding_vec findings = {};

	join_episodes(episodes, &findings);
	drop_outside(&findings, asked);
	vec_each(trend, trends)
		add_trend(&findings, trend);
	vec_sort(&findings, compare_findings, NULL);
	join_repeats(&findings);
	return findings;
}

void findings_free(finding_vec *findings)
{
	vec_each(finding, findings)
		finding_free(finding);
	vec_free(findings);
}

static struct spin_evidence evidence_of(const struct finding *finding, enum spin_kind kind)
{
	const struct shares *lock_callers = &finding->cause->code.lock_callers[kind];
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
	const struct details *cause = finding->cause;

	if (cause->episode.rule->signal == SIGNAL_WAITS)
		return shares_heaviest(&cause->code.user_code).name;
	if (most.cores > 0 && most.cores >= MUCH_SPINNING * cause->cores)
		return most.lock_caller;
	return cause->episode.rule->is_for_each_function ? cause->episode.subject
							 : cause->code.hot_function;
}
