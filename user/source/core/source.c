#include "source/core/source.h"

void source_outcome_add_host(struct source_outcome *outcome, const char *host, int64_t end)
{
	int64_t *known = vec_grow_to(&outcome->host_ends, dict_add_text(&outcome->hosts, host));

	*known = MAX(*known, end);
}

void source_outcome_free(struct source_outcome *outcome)
{
	name_vec_free(&outcome->problems);
	dict_free(&outcome->hosts);
	vec_free(&outcome->host_ends);
}
