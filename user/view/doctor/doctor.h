/* Prints the answers of `flamelog doctor`, as text and as JSON. */
#pragma once

#include "record/loop/checks.h"

/* These print each check with its fix, and then whether the host can record. */
void checks_print_text(const check_vec *checks, FILE *out);
void checks_print_json(const check_vec *checks, FILE *out);

/* Prints the perf events and tracepoints, and whether this host can count and sample each. */
void host_events_print(const char *btf, bool as_json, FILE *out);
