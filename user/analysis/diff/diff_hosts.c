#include "analysis/diff/diff_hosts.h"

/* This bounds the memory, since there is one cell for each host and row. */
#define MAX_ROWS_COUNTED 1000

struct cell_key {
	uint32_t host, row;
};

struct cell {
	struct amount amount;
	uint64_t last_counted;
};

/* The sums of all hosts together are kept under this host number. */
#define POOLED DICT_MISSING

struct host_sums {
	const struct diff_side *side;
	const struct dict *rows; /* They are keyed by kind and name. */
	bool by_total;
	struct function_table functions;
	/* Caches the row plus two, so that 0 is unknown and 1 is DICT_MISSING. */
	u32_vec row_of_function;
	struct dict keys;
	VEC(struct cell) cells;
	uint64_t rows_counted;
	struct exposure pooled;
};

static char *row_name(enum frame_kind kind, const char *symbol)
{
	return must_asprintf("%d %s", kind, symbol);
}

static uint32_t row_of(struct host_sums *sums, uint32_t number)
{
	uint32_t *known = vec_grow_to(&sums->row_of_function, number);

	if (!*known) {
		const struct function *function = function_at(&sums->functions, number);
		autofree char *name =
			row_name(function->kind, function_string(&sums->functions, function->name));

		*known = 2 + dict_find_text(sums->rows, name);
	}
	return *known - 2;
}

static void add_to_cell(struct host_sums *sums, struct cell_key key, struct amount amount)
{
	struct cell *cell = vec_grow_to(&sums->cells, profile_intern(&sums->keys, key));

	if (cell->last_counted != sums->rows_counted)
		amount_add(&cell->amount, amount);
	cell->last_counted = sums->rows_counted;
}

static void add_to_host_sums(void *context, const struct row_filter *filter, selected_rows *rows)
{
	struct host_sums *sums = context;
	const char *name = filter->metadata->host;
	uint32_t host = dict_find_text(&sums->side->lifetimes.host_names, name);

	sums->functions.profile = filter->profile;
	vec_each(selected, rows) {
		struct stack stack = profile_stack(filter->profile, selected->row->stack);
		size_t leaf = sums->by_total ? stack.depth - 1
					     : function_self_depth(&sums->functions, stack);

		sums->rows_counted++;
		for (size_t depth = sums->by_total ? MIN(leaf, 1) : leaf;
		     depth <= leaf && host != DICT_MISSING; depth++) {
			uint32_t row = row_of(sums, function_of(&sums->functions, stack, depth));

			if (row == DICT_MISSING)
				continue;
			add_to_cell(sums, (struct cell_key){ host, row }, selected->amount);
			add_to_cell(sums, (struct cell_key){ POOLED, row }, selected->amount);
		}
	}
}

static int gather(struct host_sums *sums)
{
	const struct selection *selection = sums->side->request->selection;
	struct aggregation aggregation = { ANY_TIME, DIM_HOST,
					   sums->by_total || selection->time != TIME_CPU
						   ? WHOLE_STACKS
						   : STACK_LEAVES };
	CLEANUP(totals_free) struct totals totals;

	sums->functions.joins_unnamed = true;

	int error = totals_compute(
		&(struct totals_request){
			selection, sums->side->request->weight,
			.show_progress = sums->side->request->show_progress,
			.observer = &(struct row_observer){ add_to_host_sums, sums, aggregation } },
		&totals);

	function_table_free(&sums->functions);
	vec_free(&sums->row_of_function);
	vec_each(host, &sums->side->lifetimes.hosts) {
		sums->pooled.divisor += diff_side_host_divisor(sums->side, host);
		amount_add(&sums->pooled.all, host->amount);
	}
	return error;
}

/* Returns the host's number on that side, or POOLED if it has no samples there. */
static uint32_t find_host(const struct diff_side *side, const char *name)
{
	uint32_t host = dict_find_text(&side->lifetimes.host_names, name);

	return host < side->lifetimes.hosts.len &&
			       diff_side_host_divisor(side, &side->lifetimes.hosts.at[host])
		       ? host
		       : POOLED;
}

static struct exposure exposure_of(const struct host_sums *sums, struct cell_key key,
				   struct amount *amount)
{
	uint32_t cell = dict_find(&sums->keys, &key, sizeof(key));

	*amount = cell < sums->cells.len ? sums->cells.at[cell].amount : (struct amount){};
	if (key.host == POOLED)
		return sums->pooled;

	const struct host_lifetime *host = &sums->side->lifetimes.hosts.at[key.host];

	return (struct exposure){ diff_side_host_divisor(sums->side, host), host->amount };
}

static bool has_changed_alike(const struct host_sums sums[SIDE_COUNT], const char *host,
			      uint32_t row, const struct change *whole, size_t trials)
{
	struct exposure exposures[SIDE_COUNT];
	struct amount amounts[SIDE_COUNT];

	for (int side = 0; side < SIDE_COUNT; side++)
		exposures[side] = exposure_of(
			&sums[side], (struct cell_key){ find_host(sums[side].side, host), row },
			&amounts[side]);

	struct change change = change_between(exposures, amounts, trials);

	return change.is_beyond_noise && change_size(&change) * change_size(whole) > 0;
}

static string_vec hosts_with_samples(const struct diff_side *side)
{
	string_vec hosts = {};

	for (uint32_t i = 0; i < dict_count(&side->lifetimes.host_names); i++)
		if (find_host(side, dict_key(&side->lifetimes.host_names, i)) != POOLED)
			vec_push(&hosts, dict_key(&side->lifetimes.host_names, i));
	return hosts;
}

static int count_rows(struct diff *diff, const u32_vec *chosen, const string_vec *hosts,
		      struct host_sums sums[SIDE_COUNT])
{
	int error = gather(&sums[SIDE_BASE]) ?: gather(&sums[SIDE_NEW]);

	vec_each(number, chosen) {
		struct diff_row *row = &diff->rows.at[*number];

		row->has_host_count = true;
		vec_each(host, hosts)
			row->hosts_changed += has_changed_alike(
				sums, *host, number - chosen->at,
				sums->by_total ? &row->total : &row->self, hosts->len);
	}
	for (int side = 0; side < SIDE_COUNT; side++) {
		dict_free(&sums[side].keys);
		vec_free(&sums[side].cells);
	}
	return error;
}

int diff_count_hosts(struct diff *diff, bool by_total, size_t limit)
{
	autovec string_vec base = hosts_with_samples(&diff->sides[SIDE_BASE]),
			   new = hosts_with_samples(&diff->sides[SIDE_NEW]);
	/* With one host against many, the many are counted. */
	const string_vec *hosts = new.len > 1 ? &new : &base;
	CLEANUP(dict_free) struct dict rows = {};
	autovec u32_vec chosen = {};

	if (!base.len || !new.len || hosts->len < 2)
		return 0;
	diff->host_count = hosts->len;
	vec_each(row, &diff->rows) {
		autofree char *name = row_name(row->kind, row->symbol);

		if ((by_total ? row->total : row->self).is_beyond_noise &&
		    chosen.len < MIN(limit, MAX_ROWS_COUNTED) &&
		    dict_add_text(&rows, name) == chosen.len)
			vec_push(&chosen, row - diff->rows.at);
	}
	if (!chosen.len)
		return 0;
	return count_rows(diff, &chosen, hosts,
			  (struct host_sums[]){ { &diff->sides[SIDE_BASE], &rows, by_total },
						{ &diff->sides[SIDE_NEW], &rows, by_total } });
}
