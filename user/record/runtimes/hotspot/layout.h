/* Where one JVM keeps what names its code, as its own exported tables say. */
#pragma once

#include "bpf/runtimes/hotspot/abi.h"
#include "record/reader/reader.h"
#include "record/runtimes/hotspot/vm_tables.h"

/* The offsets that BPF has no use for. 0 means that this release lacks a field. */
struct hotspot_layout {
	struct hotspot_vm vm;
	struct vm_tables tables;
	uint16_t blob_data, blob_mutable_data, blob_relocation_size, blob_oop_maps, oop_map_count;
	uint16_t nmethod_metadata, nmethod_scopes, nmethod_scopes_address;
	uint16_t pc_desc_scope;
	uint16_t const_flags, const_total_size, pool_source_file, class_source_file;
	uint16_t symbol_length, symbol_body;
	bool avoids_zero_bytes; /* in its compressed integers */
};

_Static_assert(sizeof(struct hotspot_layout) <= sizeof(uint64_t) * READER_LAYOUT_WORDS,
	       "it is a discovery's layout");

/* Fills in the layout, and what BPF needs. `image` is libjvm.so. */
enum discovery_status hotspot_discover(const struct image *image, struct discovery *found);
