#include "query/totals.h"

#include <math.h>

#include "base/clock.h"
#include "base/text.h"

#define NO_COUNTER SIZE_MAX

struct summer {
	const struct totals_request *request;
	struct totals *totals;
	u32_vec stack_is_selected, frame_matches;
};

static size_t find_counter(struct summer *summer, const struct summary *summary)
{
	size_t found = NO_COUNTER;

	vec_each(counter, &summary->counters) {
		dict_add_text(&summer->totals->counter_names, counter->name);
		if (strcasecmp(counter->name, summer->request->weight) != 0)
			continue;
		found = counter - summary->counters.at;
		summer->totals->counter.enabled_ns += counter->enabled_ns;
		summer->totals->counter.running_ns += counter->running_ns;
	}
	return found;
}

static void add_row(struct summer *summer, const struct row *row, size_t counter)
{
	const char *weight = summer->request->weight;
	struct totals *totals = summer->totals;
	struct amount amount = { row->samples };

	if (counter != NO_COUNTER)
		amount.weight = totals->profile.counter_values.at[row->first_counter + counter];
	else if (streq(weight, WEIGHT_CPU))
		amount.weight = row->weight;
	else if (streq(weight, WEIGHT_SAMPLES))
		amount.weight = row->samples;
	else
		totals->uncounted_samples += row->samples;
	totals->mixed_weight += counter != NO_COUNTER && row->mixed ? amount.weight : 0;
	amount_add(&totals->all, amount);
	amount_add(vec_grow_to(&totals->by_stack, row->stack), amount);

	if (summer->request->by_line) {
		const struct site *site = dict_key(&totals->profile.sites, row->site);
		struct line_key key = { row->stack, site->file, site->line };

		amount_add(vec_grow_to(&totals->by_line, profile_intern(&totals->line_keys, key)),
			   amount);
	}
}

static void add_summary(struct summer *summer, const struct summary *summary,
			const struct dict *selected_pids)
{
	struct time_span wanted = summer->request->selection->span;
	struct totals *totals = summer->totals;
	struct summary counts = *summary;

	vec_each(span, &summary->spans) {
		if (span->start < wanted.end && span->end > wanted.start) {
			totals->recorded.start =
				MIN(totals->recorded.start, MAX(span->start, wanted.start));
			totals->recorded.end =
				MAX(totals->recorded.end, MIN(span->end, wanted.end));
		}
	}
	counts.spans.len = counts.notes.len = 0;
	summary_merge(&totals->minutes, &counts);
	vec_each(note, &summary->notes)
		if (!note->pid ||
		    dict_find(selected_pids, &note->pid, sizeof(note->pid)) != DICT_MISSING)
			summary_add_note(&totals->minutes, note->pid, note->text);
}

static void take_segment(void *context, const struct summary *summary)
{
	struct summer *summer = context;
	const struct selection *selection = summer->request->selection;
	const struct profile *profile = &summer->totals->profile;
	size_t counter = find_counter(summer, summary);
	autovec u32_vec task_is_selected = {};
	CLEANUP(dict_free) struct dict selected_pids = {};

	for (uint32_t stack = summer->stack_is_selected.len; stack < dict_count(&profile->stacks);
	     stack++)
		vec_push(&summer->stack_is_selected,
			 selection_has_stack(selection, profile, stack, &summer->frame_matches));
	for (uint32_t task = 0; task < dict_count(&profile->tasks); task++)
		vec_push(&task_is_selected,
			 selection_has_task(selection, profile, dict_key(&profile->tasks, task)));

	vec_each(row, &profile->rows) {
		int64_t start = summary->minute + row->slice * summary->slice_ns;

		if (start < selection->span.start || start >= selection->span.end ||
		    !*vec_grow_to(&summer->stack_is_selected, row->stack) ||
		    !*vec_grow_to(&task_is_selected, row->task) ||
		    !selection_has_cpu(selection, row->cpu))
			continue;
		add_row(summer, row, counter);
		if (summary->notes.len)
			dict_add(&selected_pids,
				 &((const struct task *)dict_key(&profile->tasks, row->task))->pid,
				 sizeof(uint32_t));
	}
	add_summary(summer, summary, &selected_pids);
}

void totals_compute(const struct totals_request *request, struct totals *totals)
{
	struct summer summer = { request, totals };
	struct source_reader reader = { &totals->profile, take_segment, request->show_progress,
					&summer };

	*totals = (struct totals){ .recorded.start = INT64_MAX };
	profile_init(&totals->profile);
	source_read(request->selection, &reader, &totals->source);
	vec_free(&summer.stack_is_selected);
	vec_free(&summer.frame_matches);
}

void totals_free(struct totals *totals)
{
	profile_free(&totals->profile);
	vec_free(&totals->by_stack);
	dict_free(&totals->line_keys);
	vec_free(&totals->by_line);
	summary_free(&totals->minutes);
	name_vec_free(&totals->source.problems);
	dict_free(&totals->counter_names);
}

static int compare_cuts(const void *a, const void *b, void *context)
{
	return COMPARE(((const struct cut_count *)b)->samples,
		       ((const struct cut_count *)a)->samples);
}

cut_vec totals_cuts(const struct totals *totals)
{
	CLEANUP(dict_free) struct dict markers = {};
	cut_vec cuts = {};

	vec_each(amount, &totals->by_stack) {
		struct stack stack = profile_stack(&totals->profile, amount - totals->by_stack.at);
		const char *marker = stack.depth > 1
					     ? profile_frame_text(&totals->profile, stack.frames[1])
					     : "";

		if (!amount->samples || !starts_with(marker, INCOMPLETE_PREFIX))
			continue;

		struct cut_count *cut = vec_grow_to(&cuts, dict_add_text(&markers, marker));

		*cut = (struct cut_count){ marker, cut->samples + amount->samples };
	}
	vec_sort(&cuts, compare_cuts, NULL);
	return cuts;
}

double totals_unsampled_share(const struct totals *totals)
{
	const struct summary *minutes = &totals->minutes;
	double busy = (double)minutes->busy_ns, missing = busy - (double)minutes->sampled_busy_ns;
	/* Both figures are counts of ticks, so each has the noise of a count. */
	double noise = 4 * sqrt(busy * (double)MAX(minutes->period, 10 * MILLISECOND));

	return missing > 0.05 * busy + noise ? missing / busy : 0;
}
