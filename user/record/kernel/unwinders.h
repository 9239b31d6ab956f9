/*
 * The BPF programs that walk user stacks: the native unwinder, and one for each runtime. They reach
 * each other by tail calls, as bpf/unwind/hand_over.h describes.
 */
#pragma once

#include <stdbool.h>

struct bpf_object;

/* Call it before the object is loaded. It drops unused programs, which take time to verify. */
void unwinders_choose(struct bpf_object *object, bool for_perf_events, bool for_tracepoints);

/* Call it after the object is loaded, for the tail calls. Returns 0 or a negative errno. */
int unwinders_connect(const struct bpf_object *object);
