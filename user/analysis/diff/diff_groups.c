#include "analysis/diff/diff_groups.h"

#include <math.h>

#include "analysis/core/services.h"
#include "base/text.h"

const char *const diff_grouping_names[DIFF_GROUPING_COUNT] = { "function", "service", "process" };

struct grouper {
	enum diff_grouping by;
	enum side side;
	struct service_table services;
	struct dict *names;
	VEC(struct { struct amount of[SIDE_COUNT]; }) amounts;
};

static uint32_t group_of(struct grouper *grouper, const struct row_filter *filter,
			 const struct row *row)
{
	const struct profile *profile = filter->profile;
	const struct task *task = profile_task(profile, row->task);
	const char *program =
		basename(profile_string(profile, profile_module(profile, task->program)->path));

	if (grouper->by == DIFF_BY_SERVICE)
		return dict_add_text(
			grouper->names,
			service_table_name(&grouper->services,
					   service_of_row(&grouper->services, filter, row)));

	autofree char *name = must_asprintf("%s%s%u", program, *program ? " " : "", task->pid);

	return dict_add_text(grouper->names, name);
}

static void add_to_groups(void *context, const struct row_filter *filter, selected_rows *rows)
{
	struct grouper *grouper = context;
	autovec u32_vec of_task = {};

	service_table_enter_file(&grouper->services);
	vec_each(selected, rows) {
		uint32_t *known = vec_grow_to(&of_task, selected->row->task);

		/* Threads without a program may share a task in sums, and go by their own names. */
		if (!*known || grouper->by == DIFF_BY_SERVICE)
			*known = 1 + group_of(grouper, filter, selected->row);
		amount_add(&vec_grow_to(&grouper->amounts, *known - 1)->of[grouper->side],
			   selected->amount);
	}
}

static int compare_groups(const void *a, const void *b, void *context)
{
	const struct diff_row *left = a, *right = b;

	return COMPARE(fabs(change_size(&right->self)), fabs(change_size(&left->self)))
		       ?: strcmp(left->symbol, right->symbol);
}

int diff_group(struct diff *diff, enum diff_grouping by)
{
	struct grouper grouper = { by, .names = &diff->group_names };
	const struct row_observer observer = { add_to_groups,
					       &grouper,
					       { ANY_TIME,
						 DIM_OWNER | (by == DIFF_BY_PROCESS ? DIM_PID : 0),
						 COARSE_STACKS, .needs_all_detail = true },
					       .needs_owners = true };
	struct exposure sides[SIDE_COUNT];
	int error = 0;

	for (; grouper.side < SIDE_COUNT && !error; grouper.side++) {
		const struct diff_side *side = &diff->sides[grouper.side];
		struct totals_request request = *side->request;
		CLEANUP(totals_free) struct totals totals;

		request.observer = &observer;
		sides[grouper.side] = (struct exposure){ side->divisor, side->totals->all };
		error = totals_compute(&request, &totals);
	}
	diff->rows.len = 0;
	for (uint32_t i = 0; i < grouper.amounts.len && !error; i++) {
		struct change change =
			change_between(sides, grouper.amounts.at[i].of, grouper.amounts.len);

		vec_push(&diff->rows, (struct diff_row){ dict_key(grouper.names, i), "",
							 FRAME_THREAD, change, change });
	}
	vec_sort(&diff->rows, compare_groups, NULL);
	service_table_free(&grouper.services);
	vec_free(&grouper.amounts);
	return error;
}
