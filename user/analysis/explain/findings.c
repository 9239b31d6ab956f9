#include "analysis/explain/findings.h"

#include <math.h>

#include "base/clock.h"
#include "base/text.h"
#include "model/names/name_list.h"

#define SHARED_PROCESSES 0.3
#define SUM_OF_SERVICES 0.5
#define MUCH_SPINNING 0.25
/* A rise that is shorter, or this many times larger than a new build's, has a cause of its own. */
#define LASTING (10 * MINUTE)
#define BEYOND_BUILD 2
#define DRAIN (5 * SECOND)
#define CLEARLY_LONGER 1.5
#define FAR_LONGER 6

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

/* Two services may run the same program, such as java. */
static bool have_one_culprit(const struct details *a, const struct details *b)
{
	if (a->service && b->service && streq(a->service, b->service))
		return true;
	return is_of_processes(a->episode.measure) && is_of_processes(b->episode.measure) &&
	       !(a->episode.service && b->episode.service) &&
	       shared_processes(a, b) >= SHARED_PROCESSES;
}

/* Returns the share of the effect's time that the cause could account for. */
static double accounts_for(const struct details *cause, const struct details *effect)
{
	const struct episode *a = &cause->episode, *b = &effect->episode;
	bool is_related = episode_follows(b, a) || have_one_culprit(cause, effect);
	/* A short and severe episode is not explained by a state that lasted ten times as long. */
	bool is_apart = b->rule->severity >= fmax(a->rule->severity, 2) &&
			span_length(b->window) < span_length(a->window) / 10;

	/* The ends of a wait for a CPU are known only to a drain. */
	struct time_span reach =
		b->rule->follows_cpu_use && spans_meet(a->window, b->window)
			? (struct time_span){ a->window.start - DRAIN, a->window.end + DRAIN }
			: a->window;

	return a->host == b->host && is_related && !is_apart
		       ? share_of(span_length(span_overlap(reach, b->window)),
				  span_length(b->window))
		       : 0;
}

static bool is_side_effect(const details_vec *all, const struct details *details)
{
	const struct episode *episode = &details->episode;

	vec_each(other, all) {
		bool is_told_better = episode_is_general(episode) &&
				      rule_follows_service(other->episode.measure) &&
				      !(other->episode.hotspot &&
					streq(other->episode.hotspot, episode->subject));
		bool is_lesser =
			is_told_better ||
			(!rule_follows_service(episode->measure) &&
			 episode_change(episode) <
				 episode->rule->least_share * episode_change(&other->episode));

		if (episode_takes_cpu(&other->episode) && is_lesser &&
		    accounts_for(other, details) >= 0.5)
			return true;
	}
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
		vec_push(findings, (struct finding){ details, .score = details->episode.score });
		vec_push(&vec_last(findings).times, details->episode.window);
		return;
	}
	if (details->episode.rule != best->cause->episode.rule ||
	    (rule_waits_for_peers(details->episode.rule) &&
	     !have_one_culprit(details, best->cause)))
		vec_push(&best->effects, details);
	best->score = fmax(best->score, most * details->episode.score);
}

/*
 * In a chain of calls, all wait longer by the same time. The last caller had waited least before,
 * so its wait grows by the largest factor.
 */
static double distance_to_cause(const struct details *details)
{
	return rule_waits_for_peers(details->episode.rule) && details->code.after > 0
		       ? details->code.before / details->code.after
		       : 0;
}

static int compare_precedence(const void *a, const void *b, void *context)
{
	const struct details *left = a, *right = b;

	/* A pattern's own signal measures it more exactly than a service that has its label. */
	return COMPARE(left->rule_number, right->rule_number)
		       ?: COMPARE(left->episode.measure != left->episode.rule, right->episode.measure != right->episode.rule)
		       ?: COMPARE(distance_to_cause(left), distance_to_cause(right))
		       ?: episodes_compare(&left->episode, &right->episode, NULL);
}

static int compare_findings(const void *a, const void *b, void *context)
{
	return COMPARE(((const struct finding *)b)->score, ((const struct finding *)a)->score);
}

/* A cgroup's counters are read once a drain, but its threads' waits are known to the second. */
static bool times_throttling(const struct details *waits, const struct details *throttling)
{
	return throttling->episode.rule->signal == SIGNAL_VITAL_BY_CGROUP &&
	       waits->episode.rule->behind == BEHIND_QUOTA && have_one_culprit(throttling, waits) &&
	       accounts_for(waits, throttling) >= 0.5;
}

/* A pattern may pass its own threshold only in the strongest seconds of its service's rise. */
static bool times_rise(const struct details *demand, const struct details *rise)
{
	const struct episode *whole = &demand->episode, *part = &rise->episode;
	double longer = share_of(span_length(whole->window), span_length(part->window));

	return episode_takes_cpu(part) && whole->host == part->host && whole->service &&
	       rise->service && streq(whole->service, rise->service) && episode_takes_cpu(whole) &&
	       episode_change(whole) >= episode_change(part) &&
	       2 * span_length(span_overlap(whole->window, part->window)) >=
		       span_length(part->window) &&
	       longer >= CLEARLY_LONGER && longer <= FAR_LONGER;
}

static void correct_windows(details_vec *all)
{
	vec_each(details, all) {
		vec_each(other, all) {
			if (details->is_retimed ||
			    (!times_throttling(other, details) && !times_rise(other, details)))
				continue;
			details->episode.window = other->episode.window;
			details->is_retimed = true;
		}
	}
}

/* If a service's threads were blocked, that wait tells more than the fall that it caused. */
static void correct_outages(details_vec *all)
{
	vec_each(outage, all) {
		vec_each(waits, all) {
			if ((outage->episode.rule->shape != SHAPE_STOPPED &&
			     outage->episode.rule->shape != SHAPE_STALLED) ||
			    waits->episode.rule->signal != SIGNAL_WAITS ||
			    !have_one_culprit(waits, outage) || accounts_for(waits, outage) < 0.5)
				continue;
			outage->episode.rule = outage->episode.measure;
			outage->rule_number = rule_number(outage->episode.rule);
		}
	}
}

/* Several services may rise together, so that none has enough of the host's rise to explain it. */
static bool is_sum_of_services(const details_vec *all, const struct episode *episode)
{
	double explained = 0;

	if (!rule_counts_whole_mode(episode->measure))
		return false;
	vec_each(other, all)
		if (other->episode.service && episode_takes_cpu(&other->episode) &&
		    episodes_meet(episode, &other->episode))
			explained += episode_change(&other->episode) *
				     share_of(span_length(span_overlap(episode->window,
								       other->episode.window)),
					      span_length(episode->window));
	return explained >= SUM_OF_SERVICES * episode_change(episode);
}

static void join_episodes(details_vec *all, finding_vec *findings)
{
	correct_outages(all);
	vec_sort(all, compare_precedence, NULL);
	correct_windows(all);
	for (int side_effects = false; side_effects <= true; side_effects++)
		vec_each(details, all)
			if (is_side_effect(all, details) == side_effects &&
			    !is_sum_of_services(all, &details->episode))
				assign_to_finding(findings, details);
}

void finding_free(struct finding *finding)
{
	vec_free(&finding->effects);
	vec_free(&finding->times);
	circumstances_free(&finding->circumstances);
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

	if (a->cause->trend || left->rule != right->rule || left->host != right->host)
		return false;
	if (!episode_takes_cpu(left))
		return streq(left->subject, right->subject);
	return have_one_culprit(a->cause, b->cause) && run_the_same_code(a, b);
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
		vec_push(&stronger->times, finding->cause->episode.window);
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
	       episode_takes_cpu(episode) && episode->rule->severity < 2 && length >= LASTING &&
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

	vec_push(&added.times, trend->episode.window);
	vec_each(finding, findings) {
		if (!is_due_to_build(finding->cause, trend)) {
			findings->at[kept++] = *finding;
			continue;
		}
		vec_push(&added.effects, finding->cause);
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

static struct spin_evidence evidence_of(const struct details *details, enum spin_kind kind)
{
	const struct shares *lock_callers = &details->code.lock_callers[kind];
	struct spin_evidence evidence = { kind, shares_heaviest(lock_callers).name };

	/* A collector's threads spin while they wait for each other, and for no lock. */
	if (!details->episode.rule->is_exclusive)
		vec_each(cores, &lock_callers->weights)
			evidence.cores += *cores;
	return evidence;
}

static struct spin_evidence most_spinning(const struct details *details)
{
	struct spin_evidence most = { .lock_caller = "" };

	for (enum spin_kind kind = SPIN_SPINLOCK; spin_kind_is_spinning(kind); kind++)
		if (evidence_of(details, kind).cores > most.cores)
			most = evidence_of(details, kind);
	return most;
}

struct spin_evidence finding_spinning(const struct finding *finding)
{
	return most_spinning(finding->cause);
}

struct spin_evidence finding_interrupts_off(const struct finding *finding)
{
	return evidence_of(finding->cause, SPIN_INTERRUPTS_OFF);
}

const char *details_function(const struct details *details)
{
	const struct rule *rule = details->episode.rule;
	struct spin_evidence spinning = most_spinning(details),
			     off = evidence_of(details, SPIN_INTERRUPTS_OFF);
	struct spin_evidence most = spinning.cores >= off.cores ? spinning : off;
	bool is_of_kernel = rule->kernel_functions || rule->spin_kinds || rule->mode == MODE_KERNEL;

	if (rule->signal == SIGNAL_WAITS)
		return shares_heaviest(&details->code.user_code).name;
	if (episode_is_service_fall(&details->episode))
		return details->stall.place.name ?: "";
	if ((is_of_kernel || details->trend) && most.cores > 0 &&
	    most.cores >= MUCH_SPINNING * details->cores)
		return most.lock_caller;
	return !is_of_kernel && details->code.suspect.name ? details->code.suspect.name
							   : details->code.hot_function;
}

const struct named_code *finding_asking_code(const struct finding *finding)
{
	const struct details *cause = finding->cause;

	if (!episode_takes_cpu(&cause->episode))
		return cause->stall.place.name ? &cause->stall.place : NULL;
	if (cause->episode.rule->blames_forker && cause->code.forker.role >= CODE_LIBRARY)
		return &cause->code.forker;
	if (cause->code.own_part.name)
		return &cause->code.own_part;
	return cause->code.suspect.role >= CODE_LIBRARY ? &cause->code.suspect : NULL;
}

const char *finding_thread(const struct finding *finding)
{
	const struct details *cause = finding->cause;
	struct weighed_name thread = shares_heaviest(&cause->code.threads);
	const char *program = shares_heaviest(&cause->attribution.programs).name;

	return thread.weight > cause->cores / 2 && !cause->episode.rule->is_fall &&
			       !starts_with(program, thread.name)
		       ? thread.name
		       : NULL;
}
