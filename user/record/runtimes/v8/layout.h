/* Where one build of V8 keeps what names its code, from its v8dbg_ symbols and its version. */
#pragma once

#include "bpf/runtimes/v8/abi.h"
#include "record/reader/reader.h"

/* An object's map has its type. A type that this release lacks is 0. */
struct v8_types {
	uint16_t first_not_string, shared, shared_wrapper, script, debug_info, scope_info;
	uint16_t bytecodes, code, instructions, byte_arrays[2], weak_list, oddball;
	uint16_t wasm_instance, wasm_module;
};

/* Up to V8 10, a Code object held its own instructions. `stream_code` is then 0. */
struct v8_code_layout {
	uint16_t header_size, stream_code;
	uint16_t start, size, flags, deoptimization, positions;
	uint16_t baseline_kind;
	/* Numbers of elements in the deoptimization data. */
	uint16_t literals, shared, inlining_positions;
};

/* Offsets in a WasmCode, which is a C++ object. */
struct v8_wasm_layout {
	uint16_t size, inlining_size, protected_size;
	uint16_t inlining_entry_size;
	uint16_t script_module;
};

struct v8_layout {
	struct v8_vm vm;
	struct v8_types types;
	struct v8_code_layout code;
	struct v8_wasm_layout wasm;
	uint16_t map_type, array_length, array_data;
	uint16_t string_length, string_data, sliced_offset;
	uint16_t shared_name, script_name, script_source, script_functions;
	uint16_t scope_local_count, scope_first_local; /* in words */
	uint16_t bytecodes_positions, bytecodes_data;
	uint16_t position_flag_bits, has_chunk_metadata;
	uint16_t release; /* such as 1306 for 13.6 */
};

_Static_assert(sizeof(struct v8_layout) <= sizeof(uint64_t) * READER_LAYOUT_WORDS,
	       "it is a discovery's layout");

/* Fills in the layout, and what BPF needs. */
enum discovery_status v8_discover(const struct image *image, struct discovery *found);
