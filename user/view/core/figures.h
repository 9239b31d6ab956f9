/* Formats short texts for the cells of tables and charts. */
#pragma once

#include "base/clock.h"
#include "model/waits.h"

/* Formats three digits in at most six columns, as in "0.003", "1.25", "340" and "12.5k". */
struct short_text figure_text(double value);

/* Formats a duration in the largest unit that divides it, as in "250ms", "90s" and "2h". */
struct short_text round_duration_text(int64_t duration);

/* Returns the tag that goes before a function's name, such as "[k] " for the kernel. */
const char *kind_tag(enum frame_kind kind);

/* Right-aligns a text in exactly that many columns, cutting its start. The caller frees it. */
char *text_fit_end(const char *text, int columns);

/* Returns "disk" for a blocked thread, "idle: timer" for an idle one, and else "running". */
struct short_text reason_text(struct wait_leaf reason);
