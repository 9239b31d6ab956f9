/*
 * The names of the BPF programs that anyone loads while the recorder runs. They come from perf's
 * ksymbol records, so that a host which keeps loading programs does not keep kallsyms being read.
 */
#pragma once

#include "model/metadata.h"

struct bpf_symbols;

/* Starts listening. Returns NULL if the kernel gives no such records. All calls accept NULL. */
struct bpf_symbols *bpf_symbols_start(void);
void bpf_symbols_stop(struct bpf_symbols *symbols);

/* Returns a descriptor that becomes readable when bpf_symbols_poll() is needed, or -1. */
int bpf_symbols_fd(const struct bpf_symbols *symbols);

/* Reads the records that have come. It never waits. */
void bpf_symbols_poll(struct bpf_symbols *symbols);

/*
 * Returns whether records were lost since the last call. If so, it drops all names as unreliable.
 */
bool bpf_symbols_take_loss(struct bpf_symbols *symbols);

/*
 * Returns the name of the program that held an address during a span of wall-clock time, or NULL.
 * If programs of different names held it in that span, the name is "[bpf]".
 */
const char *bpf_symbols_find(const struct bpf_symbols *symbols, uint64_t address,
			     struct time_span span);
