/*
 * Names of the BPF programs that are loaded while the recorder runs. They come as
 * perf's ksymbol records, so that a busy loader never makes kallsyms be read again.
 */
#pragma once

#include "model/metadata.h"

struct bpf_symbols;

/* NULL if the kernel gives no such records. The functions below accept that. */
struct bpf_symbols *bpf_symbols_start(void);
void bpf_symbols_stop(struct bpf_symbols *symbols);

/* Readable when records should be taken in, or -1. */
int bpf_symbols_fd(const struct bpf_symbols *symbols);

void bpf_symbols_poll(struct bpf_symbols *symbols);

/* Whether records were lost since the last call. All names are then dropped. */
bool bpf_symbols_take_loss(struct bpf_symbols *symbols);

/*
 * The program at an address during a span of wall-clock time, or NULL. If two had
 * the address in that span, it is "[bpf]".
 */
const char *bpf_symbols_find(const struct bpf_symbols *symbols, uint64_t address,
			     struct time_span span);
