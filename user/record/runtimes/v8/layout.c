#include "record/runtimes/v8/layout.h"

#include "base/cursor.h"

#define RELEASE(major, minor) ((major)*100 + (minor))
/* Some offsets are in no symbol, so only releases that have been checked are read. */
#define OLDEST RELEASE(10, 2)
#define NEWEST RELEASE(14, 6)

#define MAX_FRAME_INDEX_SIZE (16U << 20)
#define FUNCTION_SIZE_IN_CFI 12
#define FRAME_INDEX_START 0x3b031b01 /* its version, and the usual encodings */
#define SMALLEST_PAGE 4096

struct constants {
	const struct image *image;
	uint32_t release;
	const char *lacking;
};

static int32_t optional(const struct constants *constants, const char *name)
{
	autofree char *symbol = must_asprintf("v8dbg_%s", name);
	uint64_t address = image_symbol(constants->image, symbol);

	return address ? memory_int(constants->image->memory, address) : 0;
}

/* None of those that are needed is 0. */
static int32_t needed(struct constants *constants, const char *name)
{
	int32_t value = optional(constants, name);

	if (!value && !constants->lacking)
		constants->lacking = name;
	return value;
}

static void expect(struct constants *constants, const char *name, int32_t value)
{
	if (optional(constants, name) != value && !constants->lacking)
		constants->lacking = name;
}

/* These are built into the code that reads them. Compressed pointers would change the first two. */
static void check_assumptions(struct constants *constants)
{
	expect(constants, "TaggedSize", 8);
	expect(constants, "SmiShiftSize", V8_SMI_SHIFT - 1);
	expect(constants, "HeapObjectTag", V8_TAG);
	expect(constants, "off_fp_context", -8);
	expect(constants, "off_fp_function", -16);
	expect(constants, "off_fp_bytecode_array", -32);
	expect(constants, "off_fp_bytecode_offset", -40);
	expect(constants, "CodeKindFieldMask", 15);
	expect(constants, "StringRepresentationMask", 7);
	expect(constants, "OneByteStringTag", 8);
}

static struct v8_types find_types(struct constants *constants)
{
	return (struct v8_types){
		.first_not_string = needed(constants, "FirstNonstringType"),
		.shared = needed(constants, "type_SharedFunctionInfo__SHARED_FUNCTION_INFO_TYPE"),
		.shared_wrapper = optional(
			constants,
			"type_SharedFunctionInfoWrapper__SHARED_FUNCTION_INFO_WRAPPER_TYPE"),
		.script = needed(constants, "type_Script__SCRIPT_TYPE"),
		.debug_info = needed(constants, "type_DebugInfo__DEBUG_INFO_TYPE"),
		.scope_info = needed(constants, "type_ScopeInfo__SCOPE_INFO_TYPE"),
		.bytecodes = needed(constants, "type_BytecodeArray__BYTECODE_ARRAY_TYPE"),
		.code = needed(constants, "type_Code__CODE_TYPE"),
		.instructions =
			optional(constants, "type_InstructionStream__INSTRUCTION_STREAM_TYPE"),
		.byte_arrays = { needed(constants, "type_ByteArray__BYTE_ARRAY_TYPE"),
				 optional(constants,
					  "type_TrustedByteArray__TRUSTED_BYTE_ARRAY_TYPE") },
		.oddball = needed(constants, "type_Oddball__ODDBALL_TYPE"),
		.weak_list = needed(constants, "type_WeakArrayList__WEAK_ARRAY_LIST_TYPE"),
		.wasm_instance =
			optional(constants, "type_WasmInstanceObject__WASM_INSTANCE_OBJECT_TYPE"),
		.wasm_module =
			optional(constants, "type_WasmModuleObject__WASM_MODULE_OBJECT_TYPE"),
	};
}

static struct v8_code_layout find_code_layout(struct constants *constants)
{
	struct v8_code_layout code = {
		.baseline_kind = needed(constants, "CodeKindBaseline"),
		.literals = optional(constants, "DeoptimizationDataLiteralArrayIndex") ?: 2,
		.inlining_positions =
			optional(constants, "DeoptimizationDataInliningPositionsIndex") ?: 7,
		.flags = optional(constants, "class_Code__flags__uint32_t"),
		.size = optional(constants, "class_Code__instruction_size__int"),
		.deoptimization =
			optional(constants, "class_Code__deoptimization_data__FixedArray"),
	};

	code.shared = code.inlining_positions - 1;
	if (constants->release < RELEASE(11, 0)) {
		code.header_size = needed(constants, "class_Code__instruction_start__uintptr_t");
		code.deoptimization = 16;
	} else {
		code.header_size =
			needed(constants, "class_InstructionStream__instruction_start__uintptr_t");
		code.stream_code = 8;
		code.start = optional(constants, "class_Code__instruction_start__Address");
	}
	code.deoptimization = code.deoptimization ?: 8;
	code.positions = code.deoptimization + 8;
	/* V8 11 exports none of these. */
	if (code.stream_code && !code.start) {
		code.start = code.positions + 16;
		code.flags = code.start + 8;
		code.size = code.flags + (constants->release < RELEASE(11, 4) ? 8 : 4);
	}
	return code;
}

static struct v8_wasm_layout find_wasm_layout(const struct constants *constants)
{
	uint32_t release = constants->release;
	struct v8_wasm_layout wasm = {
		.size = release < RELEASE(11, 0) || release >= RELEASE(13, 0) ? 32 : 24,
		.inlining_entry_size = release < RELEASE(12, 1) ? 12 : 13,
		.script_module =
			optional(constants, "class_Script__wasm_managed_native_module__Object")
				?: optional(constants, "class_Script__wasm_managed_native_module__"
						       "Tagged_Object_"),
	};

	/* These follow the sizes of the code, of its relocations and of its positions. */
	wasm.inlining_size = release < RELEASE(11, 0) ? 0 : wasm.size + 12;
	wasm.protected_size = wasm.size + (release < RELEASE(11, 0)   ? 12
					   : release < RELEASE(12, 5) ? 16
								      : 20);
	return wasm;
}

static void find_function_fields(struct constants *constants, struct v8_layout *layout)
{
	struct v8_vm *vm = &layout->vm;

	vm->function_shared = needed(constants, "class_JSFunction__shared__SharedFunctionInfo");
	vm->shared_script =
		optional(constants, "class_SharedFunctionInfo__script_or_debug_info__HeapObject")
			?: optional(constants, "class_SharedFunctionInfo__script__HeapObject")
				   ?: needed(constants,
					     "class_SharedFunctionInfo__script__Tagged_HeapObject_");
	vm->shared_literal_id = needed(constants, "class_SharedFunctionInfo__flags__int") + 4;
	vm->script_id = needed(constants, "class_Script__line_ends__Object") + 8;
	/* The symbols for this field differ in their type. The scope's outer scope lies between. */
	layout->shared_name = vm->shared_script - 16;
	layout->script_name = needed(constants, "class_Script__name__Object");
	layout->script_source = needed(constants, "class_Script__source__Object");
	layout->script_functions = vm->script_id + 24;
	layout->has_chunk_metadata = constants->release >= RELEASE(12, 4);
	layout->scope_local_count = 1 + needed(constants, "scopeinfo_idx_ncontextlocals");
	layout->scope_first_local = 1 + needed(constants, "scopeinfo_idx_first_vars");
	layout->bytecodes_data = needed(constants, "class_BytecodeArray__data__uintptr_t");
	layout->bytecodes_positions = constants->release < RELEASE(12, 0) ? 32 : 24;
	layout->position_flag_bits = constants->release < RELEASE(14, 0) ? 1 : 2;
}

/* The built-ins end where the largest gap between two functions with CFI does. */
static void find_builtins(const struct image *image, struct v8_vm *vm)
{
	uint64_t index = image->frame_index;
	autobuf struct buf bytes = {};

	if (!index || memory_uint(image->memory, index, 4) != FRAME_INDEX_START)
		return;
	memory_append(image->memory, index + 12, 8 * memory_uint(image->memory, index + 8, 4),
		      MAX_FRAME_INDEX_SIZE, &bytes);
	for (struct cursor rest = cursor_over(bytes.at, bytes.len); rest.left >= 16;) {
		uint64_t start = index + (int32_t)cursor_uint(&rest, 4);
		uint64_t description = index + (int32_t)cursor_uint(&rest, 4);
		uint64_t end = (index + (int32_t)cursor_uint_at(rest, 0, 4)) & -SMALLEST_PAGE;

		if (end < start || end - start <= MAX(vm->builtins_room, V8_MIN_BUILTINS_SIZE))
			continue;
		start += memory_uint(image->memory, description + FUNCTION_SIZE_IN_CFI, 4);
		if (end > start && end - start > MAX(vm->builtins_room, V8_MIN_BUILTINS_SIZE)) {
			vm->builtins_room = end - start;
			vm->builtins_end = end;
		}
	}
}

static uint32_t version_part(const struct image *image, const char *name)
{
	autofree char *symbol = must_asprintf("_ZN2v88internal7Version6%s_E", name);

	return memory_peek(image->memory, image_symbol(image, symbol), 2);
}

enum discovery_status v8_discover(const struct image *image, struct discovery *found)
{
	uint32_t major = version_part(image, "major"), minor = version_part(image, "minor");
	struct constants constants = { image, RELEASE(major, minor) };

	if (constants.release < OLDEST || constants.release > NEWEST)
		constants.lacking = "release";
	check_assumptions(&constants);

	struct v8_layout layout = {
		.vm = { .wasm_marker = 2 * optional(&constants, "frametype_WasmFrame"),
			.regexp_marker = 2 * optional(&constants, "frametype_IrregexpFrame") },
		.release = constants.release,
		.types = find_types(&constants),
		.code = find_code_layout(&constants),
		.wasm = find_wasm_layout(&constants),
		.map_type = needed(&constants, "class_Map__instance_type__uint16_t"),
		.array_length = needed(&constants, "class_FixedArrayBase__length__SMI"),
		.array_data = needed(&constants, "class_FixedArray__data__uintptr_t"),
		.string_length = needed(&constants, "class_String__length__int32_t"),
		.string_data = needed(&constants, "class_SeqOneByteString__chars__char"),
		.sliced_offset = needed(&constants, "class_SlicedString__offset__SMI"),
	};

	find_function_fields(&constants, &layout);
	find_builtins(image, &layout.vm);
	snprintf(found->version, sizeof(found->version), "%u.%u", major, minor);
	snprintf(found->lacking, sizeof(found->lacking), "%s", constants.lacking ?: "");
	found->for_bpf.code_size = UINT64_MAX;
	memcpy(found->for_bpf.data, &layout.vm, sizeof(layout.vm));
	memcpy(found->layout, &layout, sizeof(layout));
	return constants.lacking ? FOUND_UNSUPPORTED : FOUND_READY;
}
