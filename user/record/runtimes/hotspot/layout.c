#include "record/runtimes/hotspot/layout.h"

#include "record/runtimes/hotspot/interpreter.h"

/* Two changes that the tables do not show. A wrong guess at either fails the reader's checks. */
#define FIRST_WITH_MIRROR_IN_FRAME 9
#define FIRST_WITHOUT_ZERO_BYTES 20
/* Java 8 counts HotSpot's own releases. */
#define JAVA_8_HEAP "CodeCache::_heap"

static void find_blob_fields(struct vm_facts *facts, struct hotspot_layout *layout)
{
	struct hotspot_vm *vm = &layout->vm;

	vm->block_size = vm_needed(facts, "HeapBlock");
	vm->block_used = vm_needed(facts, "HeapBlock::_header") +
			 vm_needed(facts, "HeapBlock::Header::_used");
	vm->blob_name = vm_needed(facts, "CodeBlob::_name");
	vm->blob_size = vm_needed(facts, "CodeBlob::_size");
	vm->blob_header_size = vm_needed(facts, "CodeBlob::_header_size");
	vm->blob_frame_size = vm_needed(facts, "CodeBlob::_frame_size");
	vm->blob_frame_complete = vm_needed(facts, "CodeBlob::_frame_complete_offset");
	vm->blob_code = vm_needed(facts, "CodeBlob::_code_begin|CodeBlob::_code_offset");
	vm->code_is_address = vm_has(facts, "CodeBlob::_code_begin");
	layout->blob_oop_maps = vm_needed(facts, "CodeBlob::_oop_maps");
	layout->oop_map_count = vm_needed(facts, "ImmutableOopMapSet::_count|OopMapSet::_om_count");
}

static void find_nmethod_fields(struct vm_facts *facts, struct hotspot_layout *layout)
{
	struct hotspot_vm *vm = &layout->vm;

	vm->nmethod_size = vm_needed(facts, "nmethod");
	vm->nmethod_method = vm_needed(facts, "nmethod::_method|CompiledMethod::_method");
	vm->nmethod_id = vm_needed(facts, "nmethod::_compile_id");
	vm->nmethod_stubs = vm_needed(facts, "nmethod::_stub_offset");
	vm->nmethod_original_pc = vm_needed(facts, "nmethod::_orig_pc_offset");
	vm->nmethod_deopt_handlers[0] =
		vm_needed(facts, "nmethod::_deopt_handler_offset|nmethod::_deoptimize_offset|"
				 "CompiledMethod::_deopt_handler_begin");
	vm->nmethod_deopt_handlers[1] =
		vm_optional(facts,
			    "nmethod::_deopt_mh_handler_offset|nmethod::_deoptimize_mh_offset|"
			    "CompiledMethod::_deopt_mh_handler_begin")
			?: vm->nmethod_deopt_handlers[0];
	vm->handlers_are_addresses = vm_has(facts, "CompiledMethod::_deopt_handler_begin");
	if (vm->block_size + vm->nmethod_size > HOTSPOT_HEADER_SIZE)
		facts->lacking = facts->lacking ?: "nmethod";
}

/* From Java 23 the debug information lies outside the code cache, and from 25 the metadata too. */
static void find_debug_fields(struct vm_facts *facts, struct hotspot_layout *layout)
{
	struct hotspot_vm *vm = &layout->vm;

	vm->nmethod_immutable_data = vm_optional(facts, "nmethod::_immutable_data");
	vm->nmethod_pcs = vm_needed(facts, "nmethod::_scopes_pcs_offset");
	vm->nmethod_pcs_end =
		vm_needed(facts, vm->nmethod_immutable_data ? "nmethod::_scopes_data_offset"
							    : "nmethod::_dependencies_offset");
	layout->nmethod_scopes_address = vm_optional(facts, "CompiledMethod::_scopes_data_begin");
	if (!layout->nmethod_scopes_address)
		layout->nmethod_scopes = vm_needed(facts, "nmethod::_scopes_data_offset");
	layout->blob_mutable_data = vm_optional(facts, "CodeBlob::_mutable_data");
	if (layout->blob_mutable_data)
		layout->blob_relocation_size = vm_needed(facts, "CodeBlob::_relocation_size");
	else
		layout->nmethod_metadata = vm_needed(facts, "nmethod::_metadata_offset");
	layout->blob_data = vm_needed(facts, "CodeBlob::_data_offset");
	layout->pc_desc_scope = vm_needed(facts, "PcDesc::_scope_decode_offset");
	if (vm_needed(facts, "PcDesc") != HOTSPOT_PC_DESC_SIZE ||
	    vm_needed(facts, "PcDesc::_pc_offset"))
		facts->lacking = facts->lacking ?: "PcDesc";
}

static void find_method_fields(struct vm_facts *facts, struct hotspot_layout *layout)
{
	struct hotspot_vm *vm = &layout->vm;
	uint64_t references = vm_needed(facts, "Symbol::_refcount|Symbol::_hash_and_refcount");

	vm->method_const = vm_needed(facts, "Method::_constMethod");
	vm->const_pool = vm_needed(facts, "ConstMethod::_constants");
	vm->const_code_size = vm_needed(facts, "ConstMethod::_code_size");
	vm->const_name = vm_needed(facts, "ConstMethod::_name_index");
	vm->const_size = vm_needed(facts, "ConstMethod");
	vm->pool_holder = vm_needed(facts, "ConstantPool::_pool_holder");
	vm->pool_size = vm_needed(facts, "ConstantPool");
	vm->class_name = vm_needed(facts, "Klass::_name");
	vm->symbol_mask = ~(UINT64_C(0xffff) << 8 * (references % 8));
	layout->const_flags = vm_needed(facts, "ConstMethod::_flags|ConstMethod::_flags._flags");
	layout->const_total_size = vm_needed(facts, "ConstMethod::_constMethod_size");
	layout->class_source_file = vm_optional(facts, "InstanceKlass::_source_file_name_index");
	if (!layout->class_source_file)
		layout->pool_source_file =
			vm_needed(facts, "ConstantPool::_source_file_name_index");
	layout->symbol_length = vm_needed(facts, "Symbol::_length");
	layout->symbol_body = vm_needed(facts, "Symbol::_body");
}

static void settle_by_release(uint32_t release, struct hotspot_layout *layout)
{
	bool has_mirror = release >= FIRST_WITH_MIRROR_IN_FRAME;

#ifdef __aarch64__
	layout->vm.mirror_slot = has_mirror ? 6 : 0;
	layout->vm.bytecode_slot = has_mirror ? 9 : 7;
#else
	layout->vm.mirror_slot = has_mirror ? 4 : 0;
	layout->vm.bytecode_slot = has_mirror ? 8 : 7;
#endif
	layout->avoids_zero_bytes = release >= FIRST_WITHOUT_ZERO_BYTES;
}

static size_t list_heaps(struct target_memory *memory, struct vm_facts *facts,
			 uint64_t heaps[HOTSPOT_HEAPS])
{
	if (vm_has(facts, JAVA_8_HEAP)) {
		heaps[0] = memory_word(memory, vm_optional(facts, JAVA_8_HEAP));
		return 1;
	}

	uint64_t array = memory_word(memory, vm_needed(facts, "CodeCache::_heaps"));
	uint64_t items = memory_word(memory, array + vm_needed(facts, "GrowableArray<int>::_data"));
	uint32_t count = memory_int(
		memory,
		array + vm_needed(facts, "GrowableArrayBase::_len|GenericGrowableArray::_len"));

	if (count > HOTSPOT_HEAPS)
		facts->lacking = facts->lacking ?: "CodeCache::_heaps";
	count = MIN(count, HOTSPOT_HEAPS);
	memory_read(memory, items, heaps, count * sizeof(*heaps));
	return count;
}

static void find_code_cache(struct target_memory *memory, struct vm_facts *facts,
			    struct runtime_process *process, struct hotspot_vm *vm)
{
	uint64_t heaps[HOTSPOT_HEAPS], starts[HOTSPOT_HEAPS], lowest = UINT64_MAX, highest = 0;
	uint64_t space = vm_needed(facts, "CodeHeap::_memory");
	uint64_t map = vm_needed(facts, "CodeHeap::_segmap");
	uint64_t shift = vm_needed(facts, "CodeHeap::_log2_segment_size");
	uint64_t low = vm_needed(facts, "VirtualSpace::_low_boundary");
	uint64_t high = vm_needed(facts, "VirtualSpace::_high_boundary");
	size_t count = list_heaps(memory, facts, heaps);

	for (size_t i = 0; i < count; i++) {
		uint64_t end = memory_word(memory, heaps[i] + space + high);

		starts[i] = memory_word(memory, heaps[i] + space + low);
		vm->heaps[i] = (struct hotspot_heap){ .range.size = end - starts[i],
						      .segment_map = memory_word(
							      memory, heaps[i] + map + low),
						      .counts = heaps[i] + shift + 8 };
		vm->segment_shift = memory_int(memory, heaps[i] + shift) % 32;
		lowest = MIN(lowest, starts[i]);
		highest = MAX(highest, end);
	}
	for (size_t i = 0; i < count; i++)
		vm->heaps[i].range.start = starts[i] - lowest;
	process->code_start = lowest;
	process->code_size = highest > lowest ? highest - lowest : 0;
}

static enum discovery_status find_state(struct target_memory *memory, struct vm_facts *facts,
					struct runtime_process *process, struct hotspot_vm *vm)
{
	uint64_t heap = memory_word(memory, vm_needed(facts, "Universe::_collectedHeap"));
	uint64_t call_stub_return =
		memory_word(memory, vm_needed(facts, "StubRoutines::_call_stub_return_address"));

	find_code_cache(memory, facts, process, vm);
	vm->collections = heap + vm_needed(facts, "CollectedHeap::_total_collections");
	vm->call_stub_return = call_stub_return - process->code_start;
	if (facts->lacking)
		return FOUND_UNSUPPORTED;
	if (!heap || call_stub_return - process->code_start >= process->code_size)
		return FOUND_STARTING;
	/* Of several heaps, the one with the stubs has no methods. */
	for (struct hotspot_heap *each = vm->heaps; each < vm->heaps + HOTSPOT_HEAPS; each++)
		if (vm->heaps[1].range.size &&
		    vm->call_stub_return - each->range.start < each->range.size)
			each->counts = 0;
	return interpreter_survey(memory, facts, process->code_start, vm);
}

enum discovery_status hotspot_discover(const struct image *image, struct discovery *found)
{
	struct hotspot_layout layout = {};
	struct target_memory *memory = image->memory;
	CLEANUP(vm_facts_free) struct vm_facts facts = {};

	if (!vm_tables_open(&layout.tables, image))
		return FOUND_STARTING;
	vm_facts_read(&facts, memory, &layout.tables);

	uint64_t release = vm_needed(&facts, "Abstract_VM_Version::_vm_major_version");
	uint64_t version = vm_needed(&facts, "Abstract_VM_Version::_s_vm_release");

	memory_text(memory, memory_word(memory, version), found->version, sizeof(found->version));
	settle_by_release(vm_has(&facts, JAVA_8_HEAP) ? 8 : memory_int(memory, release), &layout);
	find_blob_fields(&facts, &layout);
	find_nmethod_fields(&facts, &layout);
	find_debug_fields(&facts, &layout);
	find_method_fields(&facts, &layout);

	enum discovery_status status = find_state(memory, &facts, &found->for_bpf, &layout.vm);

	if (facts.lacking)
		snprintf(found->lacking, sizeof(found->lacking), "%.*s",
			 (int)strcspn(facts.lacking, "|"), facts.lacking);
	memcpy(found->for_bpf.data, &layout.vm, sizeof(layout.vm));
	memcpy(found->layout, &layout, sizeof(layout));
	return status;
}
