#include "exchange/export/folded_text.h"

void folded_print(const struct profile *profile, const folded_vec *lines, FILE *out)
{
	autobuf struct buf text = {};

	vec_each(line, lines) {
		buf_truncate(&text, 0);
		profile_fold_stack(profile, line->stack, &text);
		fprintf(out, "%s %lu\n", text.at, line->weight);
	}
}
