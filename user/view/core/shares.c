#include "view/core/shares.h"

#define LEAST_SHARE 0.05
#define MOST_IN_TEXT 3
#define MOST_IN_JSON 20

/* After a baseline is subtracted, one part can have grown by more than the whole. */
static double share(double part, double whole)
{
	return whole > part ? part / whole : 1;
}

void print_label(const char *label, FILE *out)
{
	fprintf(out, "   %-10s ", label);
}

void shares_print_line(const char *label, const struct shares *shares, double whole, FILE *out)
{
	autovec weighed_names parts = shares_rank(shares, LEAST_SHARE * whole, MOST_IN_TEXT);

	if (parts.len)
		print_label(label, out);
	vec_each(part, &parts)
		fprintf(out, "%s %.0f%%%s", part->name, 100 * share(part->weight, whole),
			part == &vec_last(&parts) ? "\n" : ", ");
}

void attribution_print_lines(const struct attribution *attribution, double whole, FILE *out)
{
	autovec program_shares programs =
		attribution_rank_programs(attribution, LEAST_SHARE * whole, MOST_IN_TEXT);

	if (programs.len)
		print_label("process", out);
	vec_each(program, &programs) {
		fputs(program->name, out);
		if (program->process_count > 1)
			fprintf(out, " (PID %u and %zu more)", program->pid,
				program->process_count - 1);
		else if (program->process_count)
			fprintf(out, " (PID %u)", program->pid);
		fprintf(out, " %.0f%%%s", 100 * share(program->weight, whole),
			program == &vec_last(&programs) ? "\n" : ", ");
	}
	for (int kind = 0; kind < OWNER_KIND_COUNT; kind++)
		shares_print_line(owner_kind_names[kind], &attribution->owners[kind], whole, out);
}

json_t *shares_json(const struct shares *shares, double whole)
{
	autovec weighed_names parts = shares_rank(shares, LEAST_SHARE * whole, MOST_IN_JSON);
	json_t *list = json_array();

	vec_each(part, &parts)
		json_array_append_new(list, json_pack("{ss sf}", "name", part->name, "share",
						      share(part->weight, whole)));
	return list;
}

void attribution_add_to_json(const struct attribution *attribution, double whole, json_t *object)
{
	autovec program_shares programs =
		attribution_rank_programs(attribution, LEAST_SHARE * whole, MOST_IN_JSON);
	json_t *list = json_array();

	vec_each(program, &programs)
		json_array_append_new(
			list, json_pack("{ss sf so? so?}", "name", program->name, "share",
					share(program->weight, whole), "pid",
					program->process_count ? json_integer(program->pid) : NULL,
					"count",
					program->process_count
						? json_integer((json_int_t)program->process_count)
						: NULL));
	json_object_set_new(object, "processes", list);
	for (int kind = 0; kind < OWNER_KIND_COUNT; kind++) {
		autofree char *key = must_asprintf("%ss", owner_kind_names[kind]);

		json_object_set_new(object, key, shares_json(&attribution->owners[kind], whole));
	}
}
