#include "source/files/block_sieve.h"

static bool *match_frames(struct block_query *query, const struct block_dictionary *dictionary)
{
	static const bool verdicts[] = { false, true };
	bool *matches = must_calloc(dictionary->frame_prints.len + 1, sizeof(*matches));

	pthread_mutex_lock(&query->lock);
	vec_each(print, &dictionary->frame_prints) {
		uint32_t frame = print - dictionary->frame_prints.at;
		const bool *verdict = idmap_get(&query->frame_matches, *print);

		if (!verdict) {
			verdict = &verdicts[selection_has_frame(
				query->selection, profile_frame_text(&dictionary->names, frame))];
			idmap_put(&query->frame_matches, *print, (void *)verdict);
		}
		matches[frame] = *verdict;
	}
	pthread_mutex_unlock(&query->lock);
	return matches;
}

/* A root is a thread's name, which the pattern is not about. */
bool *sieve_stacks(struct block_query *query, const struct block_dictionary *dictionary)
{
	autofree bool *of_frame =
		query->selection->has_pattern ? match_frames(query, dictionary) : NULL;
	autofree bool *has_comm = must_calloc(dictionary->nodes.len, sizeof(bool));
	autofree bool *has_match = must_calloc(dictionary->nodes.len, sizeof(bool));
	bool *wanted = must_calloc(dictionary->leaves.len + 1, sizeof(*wanted));

	for (size_t i = 1; i < dictionary->nodes.len; i++) {
		struct stack_node node = dictionary->nodes.at[i];

		has_comm[i] = node.parent
				      ? has_comm[node.parent]
				      : selection_has_comm(
						query->selection,
						profile_frame_text(&dictionary->names, node.frame));
		has_match[i] = !of_frame ||
			       (node.parent && (has_match[node.parent] || of_frame[node.frame]));
	}
	vec_each(leaf, &dictionary->leaves)
		wanted[leaf - dictionary->leaves.at] = has_comm[*leaf] && has_match[*leaf];
	return wanted;
}

bool *sieve_series(const struct selection *selection, const struct profile *names)
{
	bool *wanted = must_calloc(dict_count(&names->tasks) + 1, sizeof(*wanted));
	struct selection of_series = *selection;

	of_series.pids.len = of_series.tids.len = 0;
	for (uint32_t i = 0; i < dict_count(&names->tasks); i++)
		wanted[i] = selection_has_task(&of_series, names, &(struct owners){},
					       profile_task(names, i));
	return wanted;
}

struct processes {
	const struct selection *selection;
	bool goes_by_rows;
	struct idmap with_selected_row;
};

static bool has_process(const struct processes *processes, uint32_t pid)
{
	return selection_has_number(&processes->selection->pids, pid) &&
	       (!processes->goes_by_rows || idmap_get(&processes->with_selected_row, pid));
}

/* A process's subject is "PID", a thread's "PID/TID", and a cgroup's its path. */
static bool wants_subject(const void *context, const char *subject)
{
	uint32_t pid = 0;

	for (const char *digit = subject; *digit >= '0' && *digit <= '9'; digit++)
		pid = 10 * pid + (*digit - '0');
	return !pid || has_process(context, pid);
}

static void keep_processes(struct piece_table *table, const struct processes *processes)
{
	autovec u32_vec numbers = {}; /* each task's new number, plus one */
	size_t tasks = 0, rows = 0;

	vec_each(task, &table->tasks) {
		bool is_kept = has_process(processes, task->pid);

		if (is_kept)
			table->tasks.at[tasks++] = *task;
		vec_push(&numbers, is_kept ? tasks : 0);
	}
	vec_each(row, &table->rows) {
		uint32_t number = *vec_grow_to(&numbers, row->task);

		row->task = number - 1;
		if (number)
			table->rows.at[rows++] = *row;
	}
	table->tasks.len = tasks;
	table->rows.len = rows;
}

int sieve_read_processes(struct block_query *query, const struct shared_block *shared,
			 struct piece_request request, struct piece *piece)
{
	const struct selection *selection = query->selection;
	const struct block_dictionary *small = &shared->dictionaries[SMALL_DICTIONARY];
	struct processes processes = { selection, selection_picks_cgroups(selection) ||
							  selection_picks_samples(selection) };
	struct selection of_series = *selection;
	autofree bool *has_comm = sieve_stacks(query, small);

	request.tables = TABLE_BIT(TABLE_TASKS);

	int error = piece_read(&shared->block, shared->dictionaries, &request, piece);

	of_series.pids.len = of_series.tids.len = 0;
	vec_each(recording, &piece->recordings) {
		const struct piece_table *table = &recording->tables[TABLE_TASKS];

		vec_each(row, &table->rows) {
			const struct task *task = &table->tasks.at[row->task];

			if (processes.goes_by_rows && has_comm[row->stack] &&
			    !idmap_get(&processes.with_selected_row, task->pid) &&
			    selection_has_task(&of_series, &small->names, &(struct owners){}, task))
				idmap_put(&processes.with_selected_row, task->pid, &processes);
		}
	}
	vec_each(recording, &piece->recordings)
		keep_processes(&recording->tables[TABLE_TASKS], &processes);
	request.wanted_vitals = &(struct subject_filter){ wants_subject, &processes };
	error = error
			?: piece_read_table(&shared->block, shared->dictionaries, &request,
					    TABLE_TASK_VITALS, piece);
	idmap_free(&processes.with_selected_row);
	return error;
}
