#include "analysis/locks/blocked.h"

int blocked_on_locks_compute(const struct totals_request *request, struct blocked_on_locks *blocked)
{
	struct selection selection = *request->selection;
	struct rank_keys keys = rank_keys_for(TIME_WAIT);
	size_t kept = 0;

	selection.time = TIME_WAIT;
	selection.with_idle = false;
	*blocked = (struct blocked_on_locks){};

	int error = totals_compute(
		&(struct totals_request){ &selection, .show_progress = request->show_progress },
		&blocked->totals);

	ranking_compute(&blocked->totals, &keys, false, &blocked->ranking);
	vec_each(row, &blocked->ranking.rows) {
		if (!row->self.weight || !wait_reason_is_lock(row->reason.reason))
			continue;
		amount_add(&blocked->all, row->self);
		blocked->ranking.rows.at[kept++] = *row;
	}
	blocked->ranking.rows.len = kept;
	return error;
}

void blocked_on_locks_free(struct blocked_on_locks *blocked)
{
	ranking_free(&blocked->ranking);
	totals_free(&blocked->totals);
}
