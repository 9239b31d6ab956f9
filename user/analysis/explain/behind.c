#include "analysis/explain/behind.h"

#include "base/text.h"

/* A contended lock is held nearly all the time, so less than this is some other work. */
#define LEAST_HOLDING 0.4
#define LEAST_CORES 0.2
#define LEAST_BYTES_A_SECOND (1 << 20)
/* One thread or process is named only if it has this much of the whole. */
#define MOSTLY 0.6
/* Such a function takes a lock for its caller, which is where the lock is then held. */
#define LOCKING_FUNCTIONS "*lock *_lock_* lock_* *Lock *acquire* *Acquire*"

struct search {
	const struct details *details;
	const char *function;
	struct function_table functions;
	struct service_table services;
	struct attribution growth;
	struct shares cgroups;
	struct shares callers; /* of the function that waited */
	/* The threads that were inside the function, and not waiting for a lock. */
	double inside;
	struct shares names, tids;
	struct shares activities; /* Each is a function, `;` and the leaf of any wait. */
};

static void search_free(struct search *search)
{
	function_table_free(&search->functions);
	service_table_free(&search->services);
	attribution_free(&search->growth);
	shares_free(&search->cgroups);
	shares_free(&search->callers);
	shares_free(&search->names);
	shares_free(&search->tids);
	shares_free(&search->activities);
}

static const char *name_at(struct search *search, struct stack stack, size_t depth)
{
	struct function_table *functions = &search->functions;
	uint32_t function = function_of(functions, stack, depth);

	return function_string(functions, function_at(functions, function)->name);
}

static void look_for_holder(struct search *search, const struct profile *profile,
			    const struct row *row, double threads)
{
	struct stack stack = profile_stack(profile, row->stack);
	struct wait_leaf leaf = wait_leaf_of_stack(profile, stack);
	size_t depth = stack.depth - 1;

	while (depth && !streq(name_at(search, stack, depth), search->function))
		depth--;
	if (!depth)
		return;
	if (search->details->episode.rule->wait_reasons >> leaf.reason & 1) {
		shares_add(&search->callers, depth > 1 ? name_at(search, stack, depth - 1) : "",
			   threads);
		return;
	}

	size_t own = waiting_function_depth(profile, stack, &search->functions.wait_roles);
	autofree char *tid = must_asprintf("%u", profile_task(profile, row->task)->tid);
	autofree char *activity = must_asprintf(
		"%s;%s", name_at(search, stack, own),
		leaf.is_wait ? profile_frame_text(profile, stack.frames[stack.depth - 1]) : "");

	search->inside += threads;
	shares_add(&search->names, profile_frame_text(profile, stack.frames[0]), threads);
	shares_add(&search->tids, tid, threads);
	shares_add(&search->activities, activity, threads);
}

static void add_row(struct search *search, const struct row_filter *filter, const struct row *row)
{
	const struct profile *profile = filter->profile;
	const struct episode *episode = &search->details->episode;
	enum behind_kind kind = episode->rule->behind;
	struct time_span slice = row_filter_slice(filter, row);
	double during = compared_factor(&search->details->times, DURING, slice);
	double growth = during - compared_factor(&search->details->times, BESIDE, slice);
	bool is_wait = metadata_is_of_waits(filter->metadata);
	bool is_own = during > 0 &&
		      streq(service_table_name(&search->services,
					       service_of_row(&search->services, filter, row)),
			    episode->service);

	if (kind == BEHIND_HOLDER && is_own)
		look_for_holder(search, profile, row, during * (double)row->weight);
	else if (kind == BEHIND_QUOTA && is_own &&
		 wait_leaf_of_stack(profile, profile_stack(profile, row->stack)).reason ==
			 REASON_QUOTA)
		shares_add(&search->cgroups,
			   profile_string(profile, profile_task(profile, row->task)->cgroup),
			   during * (double)row->weight);
	else if (kind == BEHIND_CPU_USER && !is_wait)
		attribution_add(&search->growth, profile, row, growth * (double)row->weight);
	else if (kind == BEHIND_DISK_USER && is_wait && filter->metadata->counters.len)
		attribution_add(&search->growth, profile, row,
				growth * SECOND * (double)*profile_counters(profile, row));
}

static void add_to_search(void *context, const struct row_filter *filter, selected_rows *rows)
{
	struct search *search = context;

	search->functions.profile = filter->profile;
	service_table_enter_file(&search->services);
	vec_each(selected, rows)
		add_row(search, filter, selected->row);
	attribution_end_file(&search->growth, filter);
}

/* A neighbour lies outside any filter that the user gave, so this reads all of the host. */
static int run(const struct totals_request *request, struct search *search)
{
	const struct details *details = search->details;
	const struct selection *given = request->selection;
	const char *host = details->episode.host->name;
	struct time_span span = details->times.spans[DURING];
	const struct row_observer observer = { add_to_search,
					       search,
					       { 0, DIM_FILE | DIM_OWNER | DIM_PID | DIM_TID |
							    DIM_COUNTERS },
					       .needs_owners = true,
					       .takes_waits = true };
	CLEANUP(totals_free) struct totals totals;

	if (span_length(details->times.spans[BESIDE]))
		span = span_around(span, details->times.spans[BESIDE]);

	const struct selection selection = { given->dirs,
					     span,
					     .hosts = { &host, 1 },
					     .event = given->event,
					     .labels = given->labels,
					     .clickhouse = given->clickhouse };

	return totals_compute(
		&(struct totals_request){ &selection, WEIGHT_CPU, .observer = &observer }, &totals);
}

static void name_holder(const struct search *search, struct behind *behind)
{
	struct weighed_name name = shares_heaviest(&search->names),
			    tid = shares_heaviest(&search->tids);
	const char *activity = shares_heaviest(&search->activities).name;
	size_t length = strcspn(activity, ";");

	if (search->inside < LEAST_HOLDING)
		return;
	*behind = (struct behind){
		BEHIND_HOLDER,
		name.weight >= MOSTLY * search->inside ? must_strdup(name.name) : NULL,
		.id = tid.weight >= MOSTLY * search->inside ? strtoul(tid.name, NULL, 10) : 0,
		.function = must_asprintf("%.*s", (int)length, activity),
		.doing = wait_leaf_of(activity + length + 1),
		.amount = search->inside,
	};
}

static void name_neighbour(const struct search *search, enum behind_kind kind,
			   struct behind *behind)
{
	double least = kind == BEHIND_CPU_USER ? LEAST_CORES : LEAST_BYTES_A_SECOND;
	autovec program_shares grown = attribution_rank_programs(&search->growth, least, 1);

	if (!grown.len)
		return;
	*behind = (struct behind){ kind, must_strdup(grown.at->name),
				   .id = grown.at->process_count == 1 ? grown.at->pid : 0,
				   .amount = grown.at->weight };
	for (int owner = 0; owner < OWNER_KIND_COUNT && !behind->owner; owner++) {
		struct weighed_name heaviest = shares_heaviest(&search->growth.owners[owner]);

		if (heaviest.weight >= MOSTLY * behind->amount)
			behind->owner =
				must_asprintf("%s %s", owner_kind_names[owner], heaviest.name);
	}
}

int behind_find(const struct totals_request *request, const struct details *details,
		const char *function, struct behind *behind)
{
	enum behind_kind kind = details->episode.rule->behind;
	CLEANUP(search_free) struct search search = { details, function };

	*behind = (struct behind){};
	/* Sums have no threads, and are too long to tell who was in the way. */
	if (kind == BEHIND_NOTHING || details->times.grain)
		return 0;

	int error = run(request, &search);
	const char *cgroup = shares_heaviest(&search.cgroups).name;

	if (kind == BEHIND_HOLDER)
		name_holder(&search, behind);
	else if (kind != BEHIND_QUOTA)
		name_neighbour(&search, kind, behind);
	else if (*cgroup)
		*behind = (struct behind){ kind, must_strdup(cgroup) };
	if (error || kind != BEHIND_HOLDER || behind->kind ||
	    !name_list_has(LOCKING_FUNCTIONS, function))
		return error;

	CLEANUP(search_free)
	struct search above = { details, shares_heaviest(&search.callers).name };

	error = run(request, &above);
	name_holder(&above, behind);
	return error;
}

void behind_free(struct behind *behind)
{
	free(behind->name);
	free(behind->owner);
	free(behind->function);
}
