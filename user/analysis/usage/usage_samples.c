/* Adds the samples, and their counters, to the usage sums. */
#include "analysis/usage/usage_sums.h"
#include "base/text.h"
#include "model/cgroup_name.h"

typedef VEC(u32_vec) subject_lists;

static void free_lists(subject_lists *lists)
{
	vec_each(list, lists)
		vec_free(list);
	vec_free(lists);
}

/* A task counts for its cgroup and for those above it, as in the kernel's accounting. */
static void list_cgroups(struct usage_gatherer *gatherer, const char *path, u32_vec *subjects)
{
	autofree char *at = must_strdup(path);

	do
		vec_push(subjects, usage_subject(gatherer, at, strlen(at)));
	while (cgroup_name_ascend(at) &&
	       selection_has_cgroup(gatherer->request->selection, &gatherer->filter.owners, at));
}

static u32_vec subjects_of_task(struct usage_gatherer *gatherer, const struct task *task)
{
	const char *path = profile_string(&gatherer->profile, task->cgroup);
	enum grouping by = gatherer->request->by;
	u32_vec subjects = {};

	if (by == BY_PROCESS || by == BY_THREAD) {
		autofree char *name = must_asprintf("%u/%u", task->pid, task->tid);

		vec_push(&subjects,
			 usage_subject(gatherer, name, strcspn(name, by == BY_THREAD ? "" : "/")));
	} else if (by == BY_CGROUP && *path) {
		list_cgroups(gatherer, path, &subjects);
	} else if (by > BY_CGROUP) {
		size_t length = owners_find(&gatherer->filter.owners, path)
					.path_length[grouping_owner_field(by)];

		if (length)
			vec_push(&subjects, usage_subject(gatherer, path, length));
	}
	return subjects;
}

static subject_lists subjects_of_tasks(struct usage_gatherer *gatherer)
{
	subject_lists lists = {};

	for (uint32_t task = 0; task < dict_count(&gatherer->profile.tasks); task++)
		vec_push(&lists,
			 subjects_of_task(gatherer, profile_task(&gatherer->profile, task)));
	return lists;
}

void usage_sift_samples(struct usage_gatherer *gatherer)
{
	CLEANUP(free_lists) subject_lists lists = subjects_of_tasks(gatherer);

	vec_each(row, &gatherer->profile.rows) {
		bool is_selected = row_filter_has_sample(&gatherer->filter, row);

		if (!row_filter_has_time(&gatherer->filter, row) || !row->samples)
			continue;
		vec_each(number, vec_grow_to(&lists, row->task)) {
			gatherer->subjects.at[*number].has_selected_sample |= is_selected;
			gatherer->subjects.at[*number].has_other_sample |= !is_selected;
		}
	}
}

/* A process can call exec, so it is labelled with the name and program of most of its samples. */
static void vote_for_labels(struct usage_gatherer *gatherer, uint32_t number, const struct row *row)
{
	const struct profile *profile = &gatherer->profile;
	const struct task *task = profile_task(profile, row->task);
	const struct module *program = dict_key(&profile->modules, task->program);
	uint32_t name = profile_stack(profile, row->stack).frames[0];
	uint32_t key[] = { number, task->tid, task->cgroup, task->program, name };
	uint64_t *samples =
		vec_grow_to(&gatherer->votes, profile_intern(&gatherer->vote_keys, key));
	struct usage_sum *sum = &gatherer->sums.at[number];

	*samples += row->samples;
	if (*samples < sum->label_samples)
		return;

	/* A tie must not depend on the order of the rows. */
	autofree char *tie = must_asprintf(
		"%d %s %s %s", task->tid != task->pid, profile_frame_text(profile, name),
		profile_string(profile, program->path), profile_string(profile, task->cgroup));
	struct dict *strings = &gatherer->table->periods.strings;

	if (*samples == sum->label_samples && strcmp(tie, dict_key(strings, sum->label_tie)) > 0 &&
	    sum->label_tie)
		return;
	sum->label_tie = dict_add_text(strings, tie);
	sum->label_samples = *samples;
	sum->has_own_name = gatherer->request->by == BY_THREAD || task->tid == task->pid;
	memset(sum->labels, 0, sizeof(sum->labels));
	usage_set_label(gatherer, number, LABEL_NAME, profile_frame_text(profile, name));
	usage_set_owner(gatherer, number, profile_string(profile, task->cgroup));
	usage_set_label(gatherer, number, LABEL_PROGRAM, profile_string(profile, program->path));
	usage_set_label(gatherer, number, LABEL_BUILD_ID,
			profile_string(profile, program->build_id));
}

static uint32_t mark_of_subject(const struct usage_gatherer *gatherer, uint32_t subject)
{
	enum grouping by = gatherer->request->by;

	return by == BY_PROCESS	 ? MARK_PROCESS_ACCOUNTED
	       : by == BY_THREAD ? MARK_THREAD_ACCOUNTED
				 : task_mark_of_cgroup(dict_key(&gatherer->subject_names, subject));
}

static void add_sample(struct usage_gatherer *gatherer, uint32_t subject, const struct row *row)
{
	static const enum vital states[] = { [MODE_USER] = VITAL_CPU_USR,
					     [MODE_KERNEL] = VITAL_CPU_SYS,
					     [MODE_GUEST] = VITAL_CPU_GUEST };
	const struct profile *profile = &gatherer->profile;
	struct time_span slice = row_filter_slice(&gatherer->filter, row);
	uint32_t number = usage_row_of(gatherer, subject, slice.start);
	struct usage_sum *sum = &gatherer->sums.at[number];
	uint32_t marks = profile_task(profile, row->task)->marks;
	bool is_watched = false, is_left = false;

	sum->samples += row->samples;
	sum->has_rows = true;
	if (gatherer->request->by >= BY_CGROUP && !sum->labels[LABEL_CGROUP])
		usage_set_owner(gatherer, number, dict_key(&gatherer->subject_names, subject));
	else if (gatherer->request->by == BY_PROCESS || gatherer->request->by == BY_THREAD)
		vote_for_labels(gatherer, number, row);
	if (gatherer->table->time != TIME_CPU) {
		struct wait_leaf leaf =
			wait_leaf_of_stack(profile, profile_stack(profile, row->stack));

		*(leaf.is_wait ? &sum->waited_ns[leaf.state] : &sum->running_ns) += row->weight;
		return;
	}
	counter_sums_add(&gatherer->table->counters, number, row, profile_counters(profile, row));
	vec_each(watched, &gatherer->subjects.at[subject].watched) {
		bool meets = span_length(span_overlap(watched->span, slice));

		is_watched |= meets;
		/* In a block, neither the row nor the points say exactly when they were. */
		is_left |= (meets || marks & MARK_KNOWS_ACCOUNTING) && watched->is_left_to_samples;
	}
	if (marks & MARK_KNOWS_ACCOUNTING && gatherer->subjects.at[subject].watched.len)
		is_watched = marks & mark_of_subject(gatherer, subject);
	if (!streq(gatherer->filter.metadata->unit, UNIT_OF_TIME) || (is_watched && !is_left))
		return;
	sum->has_time = true;
	sum->sampled_ns[states[stack_mode(profile, row->stack)]] += row->weight;
	sum->watched_cpu_ns += is_watched ? row->weight : 0;
}

void usage_add_samples(struct usage_gatherer *gatherer)
{
	CLEANUP(free_lists) subject_lists lists = subjects_of_tasks(gatherer);
	enum grouping by = gatherer->request->by;

	vec_each(row, &gatherer->profile.rows) {
		char cpu[16];

		if (!row_filter_has_time(&gatherer->filter, row) ||
		    !row_filter_has_sample(&gatherer->filter, row))
			continue;
		/*
		 * This row sums the counts of many threads that have exited, so it is no process.
		 */
		if ((by == BY_PROCESS || by == BY_THREAD) && !row->samples &&
		    !profile_task(&gatherer->profile, row->task)->pid)
			continue;
		if (by <= BY_CPU)
			add_sample(gatherer,
				   usage_subject(gatherer, cpu,
						 by == BY_CPU ? sprintf(cpu, "%u", row->cpu) : 0),
				   row);
		vec_each(subject, vec_grow_to(&lists, row->task))
			add_sample(gatherer, *subject, row);
	}
}
