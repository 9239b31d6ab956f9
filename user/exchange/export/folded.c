/* Folded stacks, as flamegraph.pl reads them: one line of "root;...;leaf WEIGHT" per stack. */
#include "analysis/stacks/folded.h"
#include "exchange/export/format.h"

static int write_folded(const struct export_input *input, FILE *out)
{
	autovec folded_vec lines = folded_compute(input->totals);
	autobuf struct buf text = {};

	vec_each(line, &lines) {
		buf_truncate(&text, 0);
		profile_fold_stack(&input->totals->profile, line->stack, &text);
		fprintf(out, "%s %lu\n", text.at, line->weight);
	}
	return 0;
}

const struct export_format folded_format = {
	.name = "folded",
	.title = "folded stacks",
	.download_name = "profile.folded",
	.content_type = "text/plain; charset=utf-8",
	.write = write_folded,
};
