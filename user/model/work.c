#include "model/work.h"

#include "base/text.h"
#include "model/names/name_list.h"

const char *const work_names[WORK_KIND_COUNT] = { "user", "kernel", "irq", "guest" };

static enum work_kind work_of_frame(const char *text)
{
	size_t length;
	enum frame_kind kind = frame_name_kind(text, &length);

	if (kind != FRAME_KERNEL)
		return kind == FRAME_GUEST ? WORK_GUEST : WORK_USER;
	return name_list_has(INTERRUPT_FUNCTIONS " " SOFTIRQ_FUNCTIONS, text) ? WORK_IRQ
									      : WORK_KERNEL;
}

static enum work_kind recall_work(const struct profile *profile, uint32_t frame, u32_vec *verdicts)
{
	uint32_t *verdict = vec_grow_to(verdicts, frame);

	if (!*verdict)
		*verdict = 1 + work_of_frame(profile_frame_text(profile, frame));
	return *verdict - 1;
}

enum work_kind work_of_stack(const struct profile *profile, uint32_t number, u32_vec *verdicts)
{
	struct stack stack = profile_stack(profile, number);
	size_t depth = stack.depth - 1;
	enum work_kind leaf = recall_work(profile, stack.frames[depth], verdicts), caller = leaf;

	while (caller == WORK_KERNEL && depth > 1)
		caller = recall_work(profile, stack.frames[--depth], verdicts);
	return caller == WORK_IRQ ? WORK_IRQ : leaf;
}

unsigned activity_of_stack(const struct profile *profile, uint32_t number, u32_vec *verdicts)
{
	struct wait_leaf leaf = wait_leaf_of_stack(profile, profile_stack(profile, number));

	return leaf.is_wait ? WORK_KIND_COUNT + leaf.state
			    : work_of_stack(profile, number, verdicts);
}

const char *activity_name(unsigned activity)
{
	return activity < WORK_KIND_COUNT ? work_names[activity]
					  : wait_state_names[activity - WORK_KIND_COUNT];
}

static uint32_t add_work_frame(struct profile *profile, enum work_kind kind)
{
	static const enum frame_kind kinds[] = { FRAME_USER, FRAME_KERNEL, FRAME_KERNEL,
						 FRAME_GUEST };

	return profile_add_frame(profile, kind == WORK_IRQ ? "handle_softirqs" : work_names[kind],
				 kinds[kind], 0);
}

uint32_t work_coarse_stack(struct profile *profile, uint32_t number, u32_vec *verdicts,
			   uint32_t frames[COARSE_DEPTH])
{
	struct stack stack = profile_stack(profile, number);
	uint32_t depth =
		1 + (stack.depth > 1 &&
		     starts_with(profile_frame_text(profile, stack.frames[1]), INCOMPLETE_PREFIX));

	memcpy(frames, stack.frames, depth * sizeof(*frames));
	frames[depth] = wait_leaf_of_stack(profile, stack).is_wait
				? stack.frames[stack.depth - 1]
				: add_work_frame(profile, work_of_stack(profile, number, verdicts));
	return depth + 1;
}

static void share_out(struct steal_sums *sums, const struct point *point, struct time_span span)
{
	while (span_length(span)) {
		int64_t number = (span.start - sums->start) / sums->interval;
		struct time_span part = {
			span.start, MIN(span.end, sums->start + (number + 1) * sums->interval)
		};
		struct steal_bucket *bucket = vec_grow_to(&sums->buckets, number);

		bucket->stolen_ns += point_count_in(point, part);
		bucket->was_read = true;
		span.start = part.end;
	}
}

void steal_sums_add(struct steal_sums *sums, const struct vitals *vitals,
		    const struct selection *selection)
{
	autovec u32_vec is_wanted = vitals_identify(vitals);

	for (uint32_t series = 0; series < is_wanted.len; series++) {
		const char *cpu = vitals_string(vitals, vitals_series(vitals, series)->subject);

		is_wanted.at[series] = is_wanted.at[series] == VITAL_CPU_STEAL &&
				       selection_has_cpu(selection, strtoul(cpu, NULL, 10));
	}
	vec_each(point, &vitals->points)
		if (*vec_grow_to(&is_wanted, point->series))
			share_out(sums, point, span_overlap(point->span, selection->span));
}
