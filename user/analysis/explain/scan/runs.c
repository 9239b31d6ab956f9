#include "analysis/explain/scan/runs.h"

#include "analysis/core/changes.h"

/* Noise gives this about once in a billion tries. Two seconds at five times the spread give more.
 */
#define LEAST_EVIDENCE 20
#define FAINT_EVIDENCE 8
#define LONGEST_PAUSE 30
/* A usual level of 0 would make any one sample certain evidence. */
#define LEAST_USUAL_SHARE 0.125
/* Parts that differ in size by more than this factor are not of one episode. */
#define LIKE_SIZE 4
#define FLICKER_PAUSE 4
#define OFTEN 0.1
#define WEAK_END 0.6

static double least_at(const struct figures *figures, size_t second)
{
	return MAX(figures->least, figures->least_share * figures_whole(figures, second));
}

static struct stretch stretch_at(const struct figures *figures, size_t second)
{
	double whole = figures_whole(figures, second), usual = figures->usual * whole;
	double padding = fmax(LEAST_USUAL_SHARE * figures->least - usual, 0);
	/* A small share is not stored, so one that seems to be 0 may well be this large. */
	double hidden = figures->wholes ? fmax(LEAST_USUAL_SHARE * whole - usual, 0) : 0;

	return (struct stretch){ (figures->values[second] * whole + padding) / figures->sample,
				 (usual + hidden + padding) / figures->sample,
				 (least_at(figures, second) - hidden) / figures->sample *
					 (figures->is_fall ? -1 : 1) };
}

/* Returns the longest dip that does not end a run. It grows with the run's length. */
static size_t pause_allowed(const struct run *run)
{
	return MIN(1 + (run->end - run->start) / 10, LONGEST_PAUSE);
}

/* Moves the run's end to where the evidence is strongest, and returns that evidence. */
static double grow(const struct figures *figures, struct run *run)
{
	struct stretch so_far = stretch_at(figures, run->start);
	double best = change_evidence(so_far);

	for (size_t at = run->end; at < figures->count && at <= run->end + pause_allowed(run);
	     at++) {
		if (isnan(figures->values[at]))
			continue;

		struct stretch next = stretch_at(figures, at), longer = stretch_sum(so_far, next);

		if (!change_goes_on(so_far, longer, next))
			break;
		so_far = longer;
		if (change_evidence(so_far) > best) {
			best = change_evidence(so_far);
			run->end = at + 1;
		}
	}
	return best;
}

static void add_up(const struct figures *figures, struct run *run)
{
	*run = (struct run){ run->start, run->end, run->start };
	for (size_t at = run->start; at < run->end; at++) {
		if (isnan(figures->values[at]))
			continue;
		run->excess_sum += figures_excess(figures, at);
		run->usual_sum += figures->usual * figures_whole(figures, at);
		run->seconds++;
		if (figures_excess(figures, at) > figures_excess(figures, run->peak))
			run->peak = at;
	}
}

static double mean_of(const struct run *run)
{
	return run->excess_sum / run->seconds;
}

static bool is_background(const struct figures *figures, size_t second, double mean)
{
	return !(figures_excess(figures, second) >=
		 fmax(mean / LIKE_SIZE, fmin(least_at(figures, second), WEAK_END * mean)));
}

static void trim(const struct figures *figures, struct run *run)
{
	add_up(figures, run);
	while (run->start < run->peak && is_background(figures, run->start, mean_of(run)))
		run->start++;
	while (run->end > run->peak + 1 && is_background(figures, run->end - 1, mean_of(run)))
		run->end--;
	add_up(figures, run);
}

static bool are_one(const struct run *first, const struct run *second)
{
	return second->start <= first->end + MAX(pause_allowed(first), pause_allowed(second)) &&
	       fmax(mean_of(first), mean_of(second)) <=
		       LIKE_SIZE * fmin(mean_of(first), mean_of(second));
}

static double evidence_between(const struct figures *figures, size_t start, size_t end)
{
	struct stretch all = {};

	for (size_t at = start; at < end; at++)
		if (!isnan(figures->values[at]))
			all = stretch_sum(all, stretch_at(figures, at));
	return change_evidence(all);
}

/* A light service often has a second with few samples, which is no part of an outage near it. */
static bool is_stray_dip(const struct figures *figures, const struct run *first,
			 const struct run *second, double of_first, double of_second)
{
	return figures->is_fall && fmin(of_first, of_second) < LEAST_EVIDENCE &&
	       evidence_between(figures, first->start, second->end) < fmax(of_first, of_second);
}

/* Returns the first second from `start` on that may begin a run. Nearly all time is spent here. */
static size_t skip_calm(const struct figures *figures, size_t start)
{
	float sign = figures->is_fall ? -1 : 1;
	float least = (float)(sign * figures->usual +
			      (figures->wholes ? figures->least_share : figures->least));

	while (start < figures->count &&
	       !(sign * figures->values[start] >= least - fabsf(least) * 1e-6F))
		start++;
	return start;
}

static bool are_flickers(const struct figures *figures, const struct run *first)
{
	return MAX(first[0].seconds, first[1].seconds) <= (double)figures->longest_flicker &&
	       first[1].start <= first[0].end + FLICKER_PAUSE;
}

/* Trouble may come and go within seconds. A signal that often does so is only being itself. */
static void join_flickers(const struct figures *figures, run_vec *runs)
{
	size_t flickering = 0, known = 0;
	run_vec joined = {};

	for (size_t i = 1; i < runs->len; i++)
		if (are_flickers(figures, &runs->at[i - 1]))
			flickering += runs->at[i].end - runs->at[i - 1].end;
	for (size_t at = 0; flickering && at < figures->count; at++)
		known += !isnan(figures->values[at]);
	if ((double)flickering >= OFTEN * (double)known)
		return;
	vec_each(run, runs) {
		if (run > runs->at && are_flickers(figures, run - 1)) {
			vec_last(&joined).end = run->end;
			add_up(figures, &vec_last(&joined));
		} else {
			vec_push(&joined, *run);
		}
	}
	vec_free(runs);
	*runs = joined;
}

static void drop_short(const struct figures *figures, run_vec *runs)
{
	size_t kept = 0;

	vec_each(run, runs)
		if (run->seconds >= (double)figures->least_seconds)
			runs->at[kept++] = *run;
	runs->len = kept;
}

/* A piece that is too short or too weak by itself still counts as part of its neighbour. */
run_vec runs_find(const struct figures *figures)
{
	run_vec runs = {};
	autovec VEC(double) evidence = {};
	size_t kept = 0;

	for (size_t start = 0; (start = skip_calm(figures, start)) < figures->count; start++) {
		if (!(figures_excess(figures, start) >= least_at(figures, start)))
			continue;

		struct run run = { start, start + 1 };
		double found = grow(figures, &run);

		start = run.end - 1;
		trim(figures, &run);
		if (runs.len && are_one(&vec_last(&runs), &run) &&
		    !is_stray_dip(figures, &vec_last(&runs), &run, vec_last(&evidence), found)) {
			struct run *last = &vec_last(&runs);

			last->end = run.end;
			add_up(figures, last);
			vec_last(&evidence) = fmax(vec_last(&evidence), found);
		} else {
			vec_push(&runs, run);
			vec_push(&evidence, found);
		}
	}
	for (size_t i = 0; i < runs.len; i++)
		if (evidence.at[i] >= (figures->is_faint ? FAINT_EVIDENCE : LEAST_EVIDENCE))
			runs.at[kept++] = runs.at[i];
	runs.len = kept;
	join_flickers(figures, &runs);
	drop_short(figures, &runs);
	return runs;
}
