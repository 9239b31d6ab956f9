/* Short texts for the cells of tables and charts. */
#pragma once

#include "base/clock.h"
#include "model/frame_name.h"

/* Three digits, in at most six columns: "0.003", "1.25", "340", "12.5k". */
struct short_text figure_text(double value);

/* In the largest unit that divides it: "250ms", "90s", "2h". */
struct short_text round_duration_text(int64_t duration);

/* "[k] " for the kernel, and so on. */
const char *kind_tag(enum frame_kind kind);

/* Exactly so many columns, set to the right. A longer text loses its start. */
char *text_fit_end(const char *text, int columns);
