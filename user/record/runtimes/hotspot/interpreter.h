/* Finds the parts of HotSpot's generated interpreter in which a frame is being made or left. */
#pragma once

#include "bpf/runtimes/hotspot/abi.h"
#include "record/reader/reader.h"
#include "record/runtimes/hotspot/vm_tables.h"

/* Fills in the interpreter's ranges, as offsets from `code_start`. */
enum discovery_status interpreter_survey(struct target_memory *memory, struct vm_facts *facts,
					 uint64_t code_start, struct hotspot_vm *vm);
