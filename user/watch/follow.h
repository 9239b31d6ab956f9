/* `explain --follow` prints a line of JSON when a finding starts, and another when it ends. */
#pragma once

#include "model/selection.h"

struct follow_request {
	const struct selection *selection;
	bool has_source; /* The user gave one, so the suggested commands repeat it. */
	enum time_kind time;
	const char *page; /* The address of the web page, for links. */
};

/* It returns only if the source or the output fails. */
void follow_findings(struct follow_request request);
