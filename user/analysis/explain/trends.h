/* Looks for trends in the services of the surveyed hosts, as far back as is quick to read. */
#pragma once

#include "analysis/explain/history/trend.h"
#include "analysis/explain/survey.h"

struct trends {
	struct service_history history;
	trend_vec list;
};

/* Fills in zeroed trends. Returns 0 or SOURCE_FAILED. Free them either way. */
MUST_CHECK int trends_find(const struct totals_request *request, const struct survey *survey,
			   struct time_span asked, struct trends *trends);
void trends_free(struct trends *trends);

/* Returns the trend as an episode, with a score by which it ranks among the asked time's. */
struct episode trend_as_episode(const struct trend *trend, const struct survey *survey,
				struct time_span asked);
