#include "source/clickhouse/filters.h"

#include "model/work.h"
#include "source/clickhouse/dictionary.h"
#include "source/clickhouse/needles.h"

static const char *const set_names[FILTER_SET_COUNT] = { "wanted_comms",   "wanted_frames",
							 "wanted_origins", "wanted_pids",
							 "wanted_tids",	   "wanted_cpus" };

struct search {
	struct clickhouse *client;
	const struct selection *selection;
	const char *months;
};

static u64_vec find_names(const struct search *search, const string_vec *patterns,
			  bool (*is_wanted)(const struct selection *, const char *text))
{
	autobuf struct buf needles = {}, text = {};
	u64_vec ids = {};

	needles_add_condition(&needles, "text", patterns);

	autoanswer struct answer answer =
		clickhouse_select(search->client, "SELECT id, text FROM names WHERE %s%s",
				  search->months, needles.at ?: "");

	while (answer.rest.left) {
		uint64_t id = answer_number(&answer);

		if (is_wanted(search->selection, answer_text(&answer, &text)))
			vec_push(&ids, id);
	}
	return ids;
}

static void add_origin_needles(const struct selection *selection, struct buf *sql)
{
	static const char *const columns[ID_FIELD_COUNT] = {
		[ID_POD] = "concat(namespace, pod, pod_uid)",
		[ID_CONTAINER] = "concat(container, container_id)",
		[ID_VM] = "concat(vm, vm_id)",
	};

	needles_add_condition(sql, "cgroup", &selection->cgroups);
	needles_add_condition(sql, "build_id", &selection->builds);
	needles_add_condition(sql, "path", &selection->programs);
	for (int field = 0; field < ID_FIELD_COUNT; field++)
		needles_add_condition(sql, columns[field] ?: identity_field_name(field),
				      &selection->owners[field]);
}

static u64_vec find_origins(const struct search *search)
{
	struct selection any_task = *search->selection;
	autofree char *columns = origin_columns();
	autobuf struct buf needles = {};
	u64_vec ids = {};

	any_task.pids.len = any_task.tids.len = 0;
	add_origin_needles(&any_task, &needles);

	autoanswer struct answer answer =
		clickhouse_select(search->client, "SELECT id, %s FROM origins WHERE %s%s", columns,
				  search->months, needles.at ?: "");

	while (answer.rest.left) {
		CLEANUP(profile_free) struct profile scratch;
		uint64_t id = answer_number(&answer);

		profile_init(&scratch);

		struct task origin = origin_read(&answer, &scratch);

		if (selection_has_task(&any_task, &scratch, &(struct owners){}, &origin))
			vec_push(&ids, id);
	}
	return ids;
}

/* Requires the column's value to be among the IDs. It takes over the vector. */
static void require(struct filters *filters, const char *column, enum filter_set set, u64_vec ids)
{
	filters->sets[set] = ids;
	filters->match_nothing |= !ids.len;
	buf_printf(&filters->sql, " AND %s IN %s", column, set_names[set]);
}

static void require_number(struct filters *filters, const char *column, enum filter_set set,
			   const u32_vec *numbers)
{
	u64_vec wide = {};

	vec_each(number, numbers)
		vec_push(&wide, *number);
	if (wide.len)
		require(filters, column, set, wide);
}

static void require_frame(struct filters *filters, const struct search *search)
{
	const char *pattern = search->selection->pattern_text;
	autofree char *stacks = must_asprintf("stack GLOBAL IN (SELECT id FROM stacks ARRAY JOIN "
					      "frames AS frame WHERE %s AND frame",
					      search->months);

	require(filters, stacks, SET_OF_FRAMES,
		find_names(search, &(string_vec){ &pattern, 1 }, selection_has_frame));
	buf_add_char(&filters->sql, ')');
}

void filters_make(struct filters *filters, struct clickhouse *client,
		  const struct selection *selection, const char *months)
{
	const struct search search = { client, selection, months };

	*filters = (struct filters){};
	if (selection->comms.len)
		require(filters, "comm", SET_OF_COMMS,
			find_names(&search, &selection->comms, selection_has_comm));
	if (selection_picks_cgroups(selection) || selection_picks_programs(selection))
		require(filters, "origin", SET_OF_ORIGINS, find_origins(&search));
	if (selection->has_pattern)
		require_frame(filters, &search);
	require_number(filters, "toUInt64(pid)", SET_OF_PIDS, &selection->pids);
	require_number(filters, "toUInt64(tid)", SET_OF_TIDS, &selection->tids);
	require_number(filters, "toUInt64(cpu)", SET_OF_CPUS, &selection->cpus);
	if (selection->mode == MODE_KERNEL)
		buf_printf(&filters->sql, " AND work IN (%d, %d)", WORK_KERNEL, WORK_IRQ);
	else if (selection->mode)
		buf_printf(&filters->sql, " AND work = %d",
			   selection->mode == MODE_USER ? WORK_USER : WORK_GUEST);
}

void filters_attach(const struct filters *filters, struct clickhouse *client)
{
	for (int set = 0; set < FILTER_SET_COUNT; set++)
		if (filters->sets[set].len)
			clickhouse_attach(client, set_names[set], &filters->sets[set]);
}

void filters_free(struct filters *filters)
{
	for (int set = 0; set < FILTER_SET_COUNT; set++)
		vec_free(&filters->sets[set]);
	free(filters->sql.at);
}

char *filters_host_condition(const struct selection *selection)
{
	struct buf sql = {};

	buf_add_text(&sql, "1");
	needles_add_condition(&sql, "host", &selection->hosts);
	vec_each(label, &selection->labels) {
		const char *value = strchr(*label, '=') + 1;

		needles_add_condition(&sql, "summary", &(string_vec){ &value, 1 });
	}
	return sql.at;
}
