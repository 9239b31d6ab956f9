#include "compact/accounting.h"

#include "base/text.h"
#include "model/cgroup_name.h"

static uint32_t mark_of_series(enum vital vital, const char *subject)
{
	if (vital >= VITAL_PROCESS_USR && vital <= VITAL_PROCESS_GUEST)
		return MARK_PROCESS_ACCOUNTED;
	if (vital >= VITAL_THREAD_USR && vital <= VITAL_THREAD_GUEST)
		return MARK_THREAD_ACCOUNTED;
	return vital == VITAL_CGROUP_USAGE ? task_mark_of_cgroup(subject) : 0;
}

static void add_time(accounted_times *times, struct accounted_time more)
{
	vec_each(known, times) {
		if (known->mark == more.mark && known->span.start <= more.span.end &&
		    more.span.start <= known->span.end) {
			known->span = span_around(known->span, more.span);
			return;
		}
	}
	vec_push(times, more);
}

static void inherit(const struct accounting *accounting, const char *subject,
		    accounted_times *times)
{
	uint32_t number = dict_find_text(&accounting->subjects, subject);

	if (number < accounting->of_subject.len)
		vec_each(time, &accounting->of_subject.at[number])
			vec_push(times, *time);
}

void accounting_init(struct accounting *accounting, const struct profile *profile)
{
	const struct vitals *vitals = &profile->vitals;
	autovec u32_vec vital_of = vitals_identify(vitals);

	*accounting = (struct accounting){};
	vec_each(point, &vitals->points) {
		const char *subject =
			vitals_string(vitals, vitals_series(vitals, point->series)->subject);
		uint32_t mark = mark_of_series(*vec_grow_to(&vital_of, point->series), subject);

		if (mark)
			add_time(vec_grow_to(&accounting->of_subject,
					     dict_add_text(&accounting->subjects, subject)),
				 (struct accounted_time){ mark, point->span });
	}
	for (uint32_t number = 0; number < dict_count(&profile->tasks); number++) {
		const struct task *task = profile_task(profile, number);
		accounted_times *times = vec_grow_to(&accounting->of_task, number);
		autofree char *ids = must_asprintf("%u/%u", task->pid, task->tid);
		autofree char *cgroup = must_strdup(profile_string(profile, task->cgroup));

		inherit(accounting, ids, times);
		*strchr(ids, '/') = '\0';
		inherit(accounting, ids, times);
		do
			inherit(accounting, cgroup, times);
		while (cgroup_name_ascend(cgroup));
	}
}

void accounting_free(struct accounting *accounting)
{
	vec_each(times, &accounting->of_subject)
		vec_free(times);
	vec_each(times, &accounting->of_task)
		vec_free(times);
	vec_free(&accounting->of_subject);
	vec_free(&accounting->of_task);
	dict_free(&accounting->subjects);
}

uint32_t accounting_marks(const struct accounting *accounting, uint32_t task,
			  struct time_span slice)
{
	uint32_t marks = MARK_KNOWS_ACCOUNTING;

	vec_each(time, &accounting->of_task.at[task])
		marks |= span_length(span_overlap(time->span, slice)) ? time->mark : 0;
	return marks;
}
