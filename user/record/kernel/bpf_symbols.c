#include "record/kernel/bpf_symbols.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <linux/perf_event.h>
#include <time.h>

#include "base/cursor.h"
#include "base/dict.h"
#include "base/text.h"

#define RING_PAGES 8
#define MAX_SYMBOLS 8192

struct bpf_symbol {
	uint64_t address, size;
	char name[112];
};

struct bpf_symbols {
	struct perf_buffer *rings;
	int map;
	/* A program that is loaded again and again at the same place is one symbol. */
	struct dict symbols;
	VEC(struct time_span) loads; /* when each symbol was first and last loaded */
	bool has_lost;
};

static enum bpf_perf_event_ret add_record(void *context, int cpu, struct perf_event_header *header)
{
	struct bpf_symbols *symbols = context;
	struct cursor record = cursor_from(cursor_over(header, header->size), sizeof(*header));

	symbols->has_lost |= header->type == PERF_RECORD_LOST || symbols->loads.len >= MAX_SYMBOLS;
	if (header->type != PERF_RECORD_KSYMBOL || symbols->has_lost)
		return LIBBPF_PERF_EVENT_CONT;

	int64_t time = (int64_t)cursor_uint_at(record, record.left - 8, 8);
	struct bpf_symbol symbol = { .address = cursor_uint(&record, 8) };

	symbol.size = cursor_uint(&record, 4);
	if (cursor_uint(&record, 4) >> 16 & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER)
		return LIBBPF_PERF_EVENT_CONT;
	snprintf(symbol.name, sizeof(symbol.name), "%s", cursor_string(&record));

	struct time_span *loads =
		vec_grow_to(&symbols->loads, dict_add(&symbols->symbols, &symbol, sizeof(symbol)));

	*loads = (struct time_span){ MIN(loads->start ?: time, time), MAX(loads->end, time) };
	return LIBBPF_PERF_EVENT_CONT;
}

struct bpf_symbols *bpf_symbols_start(void)
{
	struct perf_event_attr attributes = {
		.size = sizeof(attributes),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.sample_type = PERF_SAMPLE_TIME,
		.sample_id_all = true,
		.ksymbol = true,
		.use_clockid = true,
		.clockid = CLOCK_REALTIME,
		.watermark = true,
		.wakeup_watermark = RING_PAGES * getpagesize() / 4,
	};
	struct bpf_symbols *symbols = must_calloc(1, sizeof(*symbols));

	/* libbpf wants a map to put the events in, though no program writes to them. */
	symbols->map = bpf_map_create(BPF_MAP_TYPE_PERF_EVENT_ARRAY, "ksymbols", sizeof(int),
				      sizeof(int), libbpf_num_possible_cpus(), NULL);
	symbols->rings = perf_buffer__new_raw(symbols->map, RING_PAGES, &attributes, add_record,
					      symbols, NULL);
	if (symbols->rings)
		return symbols;
	bpf_symbols_stop(symbols);
	return NULL;
}

void bpf_symbols_stop(struct bpf_symbols *symbols)
{
	if (!symbols)
		return;
	perf_buffer__free(symbols->rings);
	close_at(&symbols->map);
	dict_free(&symbols->symbols);
	vec_free(&symbols->loads);
	free(symbols);
}

int bpf_symbols_fd(const struct bpf_symbols *symbols)
{
	return symbols ? perf_buffer__epoll_fd(symbols->rings) : -1;
}

void bpf_symbols_poll(struct bpf_symbols *symbols)
{
	if (symbols)
		perf_buffer__consume(symbols->rings);
}

bool bpf_symbols_take_loss(struct bpf_symbols *symbols)
{
	if (!symbols || !symbols->has_lost)
		return false;
	dict_free(&symbols->symbols);
	vec_free(&symbols->loads);
	symbols->has_lost = false;
	return true;
}

const char *bpf_symbols_find(const struct bpf_symbols *symbols, uint64_t address,
			     struct time_span span)
{
	autovec u32_vec covering = {};
	const char *name = NULL;
	int64_t latest_before = 0;

	for (uint32_t i = 0; symbols && i < symbols->loads.len; i++) {
		const struct bpf_symbol *symbol = dict_key(&symbols->symbols, i);
		struct time_span loads = symbols->loads.at[i];

		if (address - symbol->address >= symbol->size || loads.start >= span.end)
			continue;
		vec_push(&covering, i);
		if (loads.start < span.start)
			latest_before = MAX(latest_before,
					    loads.end < span.start ? loads.end : loads.start);
	}
	/* A load at an address means that whatever was there before has gone. */
	vec_each(number, &covering) {
		const struct bpf_symbol *symbol = dict_key(&symbols->symbols, *number);

		if (symbols->loads.at[*number].end >= latest_before)
			name = name && !streq(name, symbol->name) ? "[bpf]" : symbol->name;
	}
	return name;
}
