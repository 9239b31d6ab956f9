#include "base/clock.h"
#include "base/text.h"
#include "view/core/json.h"
#include "view/time/timeline.h"

static char *deploy_text(const struct deploy *deploy)
{
	if (!deploy->program)
		return must_asprintf("%s got the pod %s", deploy->service, deploy->name);
	return must_asprintf("%s got the build %.12s of %s", deploy->service, deploy->name,
			     deploy->program);
}

void deploys_print_text(const deploy_vec *deploys, size_t limit, FILE *out)
{
	for (size_t i = 0; i < MIN(deploys->len, limit); i++) {
		autofree char *text = deploy_text(&deploys->at[i]);

		fprintf(out, "# " DEPLOY_MARK " %s on %s: %s\n",
			time_text(deploys->at[i].time).text, deploys->at[i].host, text);
	}
	if (deploys->len > limit)
		fprintf(out, "# %zu more; --deploys lists them.\n", deploys->len - limit);
}

void deploys_print_json(const deploy_vec *deploys, size_t limit, FILE *out)
{
	json_t *rows = json_array();

	for (const struct deploy *each = deploys->at;
	     json_array_size(rows) < MIN(deploys->len, limit); each++) {
		autofree char *text = deploy_text(each);

		json_array_append_new(
			rows, json_pack("{so ss ss ss ss? ss ss}", "time", time_json(each->time),
					"host", each->host, "service", each->service, "kind",
					each->program ? "build" : "pod", "program", each->program,
					"name", each->name, "text", text));
	}
	print_json(json_pack("{so}", "rows", rows), out);
}
