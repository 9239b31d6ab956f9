#include "analysis/locks/waits.h"

#include "base/clock.h"
#include "base/text.h"

const char *const wait_grouping_names[WAIT_GROUPING_COUNT] = { "caller", "lock", "stack" };

struct group_key {
	uint32_t frame, lock, caller, stack;
};

/* Returns the histogram bucket of a wait. The buckets must match those of the lock tracer. */
static size_t length_class_of(uint64_t length)
{
	int shift = length < 4 ? 0 : 62 - __builtin_clzll(length);

	return 2 * (size_t)shift + (length >> shift);
}

/* The frame is "[TYPE]" or "[TYPE:NAME]". */
static void name_lock(struct wait_group *group, const char *frame)
{
	frame += *frame == '[';

	const char *name = frame + strcspn(frame, ":]");

	group->type = must_asprintf("%.*s", (int)(name - frame), frame);
	name += *name == ':';
	group->name = must_asprintf("%.*s", (int)strcspn(name, "]"), name);
}

static void fold_kernel_frames(const struct profile *profile, struct stack stack, struct buf *out)
{
	buf_add_text(out, "");
	for (size_t depth = 1; depth + 1 < stack.depth; depth++) {
		const char *text = profile_frame_text(profile, stack.frames[depth]);
		size_t length;

		if (frame_name_kind(text, &length) == FRAME_KERNEL)
			buf_printf(out, "%s%.*s", out->len ? ";" : "", (int)length, text);
	}
}

static void add_row(struct waits *waits, const struct profile *profile, const struct row *row,
		    const char *folded)
{
	struct stack_classifier *classifier = &waits->classifier;
	struct stack_traits traits = stack_traits_of(classifier, profile, row->stack);
	struct waited_lock lock = profile_site(profile, row->site)->lock;
	struct group_key key = {
		traits.leaf,
		waits->by == WAITS_BY_CALLER ? 0 : (uint32_t)lock.number,
		waits->by == WAITS_BY_LOCK ? 0 : traits.lock_caller,
		waits->by == WAITS_BY_STACK ? dict_add_text(&classifier->functions.strings, folded)
					    : 0,
	};
	struct wait_group *group = vec_grow_to(&waits->groups, profile_intern(&waits->keys, key));
	struct length_class *class =
		vec_grow_to(&group->lengths, length_class_of((uint64_t)lock.longest_ns));
	uint64_t count = *profile_counters(profile, row);
	double weight = (double)row->weight;
	struct short_text number;

	if (!group->type)
		name_lock(group, stack_trait_name(classifier, traits.leaf));
	group->waits += count;
	group->traced += row->samples;
	group->total_ns += row->weight;
	group->longest_ns = MAX(group->longest_ns, (uint64_t)lock.longest_ns);
	class->waits += count;
	class->total_ns += row->weight;
	snprintf(number.text, sizeof(number.text), "%06x", (uint32_t)lock.number);
	shares_add(&group->locks, number.text, weight);
	shares_add(&group->callers, stack_trait_name(classifier, traits.lock_caller), weight);
	shares_add(&group->entries, stack_trait_name(classifier, traits.entry), weight);
	shares_add(&group->stacks, folded, weight);
	attribution_add(&group->attribution, profile, row, weight);
}

static void add_to_wait_groups(void *context, const struct row_filter *filter, selected_rows *rows)
{
	struct waits *waits = context;
	autobuf struct buf folded = {};

	if (!filter->metadata->counters.len)
		return;
	vec_each(selected, rows) {
		const struct row *row = selected->row;

		if (selected == rows->at || selected[-1].row->stack != row->stack) {
			folded.len = 0;
			fold_kernel_frames(filter->profile,
					   profile_stack(filter->profile, row->stack), &folded);
		}
		add_row(waits, filter->profile, row, folded.at);
	}
	vec_each(group, &waits->groups)
		attribution_end_file(&group->attribution, filter);
}

static int compare_groups(const void *a, const void *b, void *context)
{
	const struct wait_group *left = a, *right = b;

	return COMPARE(right->total_ns, left->total_ns)
		       ?: strcmp(shares_heaviest(&left->stacks).name, shares_heaviest(&right->stacks).name)
		       ?: strcmp(shares_heaviest(&left->locks).name, shares_heaviest(&right->locks).name);
}

int waits_compute(const struct totals_request *request, const struct totals *samples,
		  enum wait_grouping by, struct waits *waits)
{
	struct selection selection = *request->selection;
	struct aggregation aggregation = { ANY_TIME,
					   DIM_OWNER | DIM_PID | DIM_SITE | DIM_COUNTERS };

	*waits = (struct waits){ by };
	if (dict_find_text(&samples->other_events, LOCK_WAIT_EVENT) == DICT_MISSING)
		return 0;
	selection.event = LOCK_WAIT_EVENT;

	int error = totals_compute(
		&(struct totals_request){
			&selection, .show_progress = request->show_progress,
			.observer = &(struct row_observer){ add_to_wait_groups, waits, aggregation,
							    .needs_owners = true } },
		&waits->totals);

	vec_sort(&waits->groups, compare_groups, NULL);
	return error;
}

void waits_free(struct waits *waits)
{
	vec_each(group, &waits->groups) {
		free(group->type);
		free(group->name);
		vec_free(&group->lengths);
		shares_free(&group->locks);
		shares_free(&group->callers);
		shares_free(&group->entries);
		shares_free(&group->stacks);
		attribution_free(&group->attribution);
	}
	vec_free(&waits->groups);
	dict_free(&waits->keys);
	stack_classifier_free(&waits->classifier);
	totals_free(&waits->totals);
}

uint64_t wait_group_quantile(const struct wait_group *group, double quantile)
{
	uint64_t passed = 0;

	vec_each(class, &group->lengths) {
		passed += class->waits;
		if (class->waits && (double)passed >= quantile * (double)group->waits)
			return class->total_ns / class->waits;
	}
	return group->longest_ns;
}
