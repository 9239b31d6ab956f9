/*
 * The BPF programs that walk user stacks: the native unwinder, and one for each runtime. They reach
 * each other by tail calls, as bpf/unwind/hand_over.h describes.
 */
#pragma once

#include <stdbool.h>

struct bpf_object;

/* Call it before the object is loaded. Each program costs time to verify, so it drops unused ones.
 */
void unwinders_choose(struct bpf_object *object, bool for_perf_events, bool for_tracepoints);

/* Call it after the object is loaded, to make the tail calls work. Returns 0 or a negative errno.
 */
int unwinders_connect(const struct bpf_object *object);
