/*
 * Runs each function's CFI program once and emits its rows. libdw splits the
 * section into entries. Its own interpreter is not used: it starts over for each
 * row, which is too slow for a library with a million rows.
 */
#include "symbolizer/unwind/cfi.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "symbolizer/unwind/cfi_row.h"
#include "symbolizer/unwind/landing.h"

#define MAX_REMEMBERED_ROWS 16
/* rax and rdx, or x0 and x1. */
#define EXCEPTION_REGISTERS 3

struct cfi_section {
	const struct elf_file *file;
	struct builder *builder;
	Elf_Data data;
	uint64_t address;
	bool is_eh_frame;
};

/* A common information entry (CIE), which holds what several functions' CFI has in common. */
struct common {
	Dwarf_Off offset;
	struct cfi_target target;
	struct cfi_row first_row;
	uint64_t code_alignment, data_alignment;
	uint8_t pointer_encoding;
	bool has_augmentation_data, is_valid;
};

struct machine {
	const struct cfi_section *section;
	const struct common *common;
	struct cursor program;
	uint64_t location, end;
	struct cfi_row row;
	struct cfi_row *remembered;
	size_t remembered_count;
	uint64_t saved_registers; /* a bit for each */
};

static uint64_t read_pointer(const struct cfi_section *section, struct cursor *from,
			     uint8_t encoding)
{
	uint64_t here = section->address + (from->at - (const uint8_t *)section->data.d_buf);
	uint64_t base = (encoding & 0x70) == DW_EH_PE_pcrel ? here : 0;

	if ((encoding & 0x70) > DW_EH_PE_pcrel)
		cursor_fail(from);
	switch (encoding & 0x0f) {
	case DW_EH_PE_absptr:
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		return base + cursor_uint(from, 8);
	case DW_EH_PE_udata4:
		return base + cursor_uint(from, 4);
	case DW_EH_PE_sdata4:
		return base + (int32_t)cursor_uint(from, 4);
	case DW_EH_PE_udata2:
		return base + cursor_uint(from, 2);
	case DW_EH_PE_sdata2:
		return base + (int16_t)cursor_uint(from, 2);
	case DW_EH_PE_uleb128:
		return base + cursor_uleb(from);
	case DW_EH_PE_sleb128:
		return base + cursor_sleb(from);
	default:
		cursor_fail(from);
		return 0;
	}
}

static void advance_to(struct machine *machine, uint64_t location)
{
	location = MAX(machine->location, MIN(location, machine->end));
	cfi_row_add(&machine->common->target, &machine->row, machine->location, location);
	machine->location = location;
}

static void advance_by(struct machine *machine, uint64_t units)
{
	advance_to(machine, machine->location + units * machine->common->code_alignment);
}

static void set_column(struct machine *machine, uint64_t number, const struct cfi_column *column)
{
	const struct common *common = machine->common;

	for (int i = 0; i < UNWIND_SAVED_COUNT; i++)
		if (common->target.registers[i] == number)
			machine->row.columns[i] = column ? *column : common->first_row.columns[i];
}

static int64_t factored(const struct machine *machine, uint64_t units)
{
	return (int64_t)(units * machine->common->data_alignment);
}

static struct cursor take_block(struct cursor *program)
{
	return cursor_split(program, cursor_uleb(program));
}

/* Runs an instruction that sets the rule for the register in its first operand. */
static bool run_column_instruction(struct machine *machine, uint8_t opcode)
{
	struct cursor *program = &machine->program;
	uint64_t number = cursor_uleb(program);
	struct cfi_column column = { .how = CFI_OFFSET };

	switch (opcode) {
	case DW_CFA_offset_extended:
	case DW_CFA_offset_extended_sf:
		column.value =
			factored(machine, cursor_leb(program, opcode == DW_CFA_offset_extended_sf));
		break;
	case DW_CFA_GNU_negative_offset_extended:
		column.value = factored(machine, -cursor_uleb(program));
		break;
	case DW_CFA_restore_extended:
		set_column(machine, number, NULL);
		return true;
	case DW_CFA_undefined:
		column.how = CFI_UNDEFINED;
		break;
	case DW_CFA_same_value:
		column.how = CFI_SAME;
		break;
	case DW_CFA_register:
		column = (struct cfi_column){ .how = CFI_REGISTER,
					      .value = (int64_t)cursor_uleb(program) };
		break;
	case DW_CFA_expression:
		column = cfi_column_from_expression(take_block(program));
		break;
	case DW_CFA_val_offset:
	case DW_CFA_val_offset_sf:
		cursor_uleb(program);
		column.how = CFI_OTHER;
		break;
	case DW_CFA_val_expression:
		take_block(program);
		column.how = CFI_OTHER;
		break;
	default:
		return false;
	}
	set_column(machine, number, &column);
	return true;
}

static bool run_extended_instruction(struct machine *machine, uint8_t opcode)
{
	struct cursor *program = &machine->program;
	struct cfi_row *row = &machine->row;

	switch (opcode) {
	case DW_CFA_nop:
	case DW_CFA_AARCH64_negate_ra_state: /* signatures are always stripped */
		return true;
	case DW_CFA_GNU_args_size:
		cursor_uleb(program);
		return true;
	case DW_CFA_set_loc:
		advance_to(machine, read_pointer(machine->section, program,
						 machine->common->pointer_encoding));
		return true;
	case DW_CFA_advance_loc1:
	case DW_CFA_advance_loc2:
	case DW_CFA_advance_loc4:
		advance_by(machine, cursor_uint(program, 1U << (opcode - DW_CFA_advance_loc1)));
		return true;
	case DW_CFA_remember_state:
		if (machine->remembered_count == MAX_REMEMBERED_ROWS)
			return false;
		machine->remembered[machine->remembered_count++] = *row;
		return true;
	case DW_CFA_restore_state:
		if (!machine->remembered_count)
			return false;
		*row = machine->remembered[--machine->remembered_count];
		return true;
	case DW_CFA_def_cfa:
	case DW_CFA_def_cfa_sf:
	case DW_CFA_def_cfa_register:
		row->cfa_register = cursor_uleb(program);
		row->cfa_expression = (struct cursor){};
		if (opcode == DW_CFA_def_cfa)
			row->cfa_offset = (int64_t)cursor_uleb(program);
		else if (opcode == DW_CFA_def_cfa_sf)
			row->cfa_offset = factored(machine, cursor_sleb(program));
		return true;
	case DW_CFA_def_cfa_offset:
		row->cfa_offset = (int64_t)cursor_uleb(program);
		return true;
	case DW_CFA_def_cfa_offset_sf:
		row->cfa_offset = factored(machine, cursor_sleb(program));
		return true;
	case DW_CFA_def_cfa_expression:
		row->cfa_expression = take_block(program);
		return row->cfa_expression.left;
	default:
		return run_column_instruction(machine, opcode);
	}
}

/*
 * Runs a CFI program. Returns false at an unknown or truncated instruction. The rows that came
 * before it remain valid.
 */
static bool run(struct machine *machine)
{
	struct cfi_row remembered[MAX_REMEMBERED_ROWS];
	struct cursor *program = &machine->program;
	bool known = true;

	machine->remembered = remembered;
	while (program->left && known) {
		uint8_t opcode = cursor_uint(program, 1), operand = opcode & 0x3f;
		struct cfi_column saved = { .how = CFI_OFFSET };

		switch (opcode & 0xc0) {
		case DW_CFA_advance_loc:
			advance_by(machine, operand);
			break;
		case DW_CFA_offset:
			saved.value = factored(machine, cursor_uleb(program));
			set_column(machine, operand, &saved);
			machine->saved_registers |= UINT64_C(1) << operand;
			break;
		case DW_CFA_restore:
			set_column(machine, operand, NULL);
			break;
		default:
			known = run_extended_instruction(machine, opcode);
		}
	}
	machine->remembered = NULL;
	return known && !program->failed;
}

static bool read_augmentation(const struct cfi_section *section, const Dwarf_CIE *cie,
			      struct common *common)
{
	struct cursor data = cursor_over(cie->augmentation_data, cie->augmentation_data_size);

	for (const char *letter = cie->augmentation; *letter; letter++) {
		if (*letter == 'z')
			common->has_augmentation_data = true;
		else if (*letter == 'R')
			common->pointer_encoding = cursor_uint(&data, 1);
		else if (*letter == 'P')
			read_pointer(section, &data, cursor_uint(&data, 1) & 0x0f);
		else if (*letter == 'L')
			cursor_uint(&data, 1);
		else if (*letter == 'S')
			common->target.is_signal_frame = true;
		else if (*letter != 'B' && *letter != 'G')
			return false;
	}
	return !data.failed;
}

static int read_entry(struct cfi_section *section, Dwarf_Off offset, Dwarf_Off *next,
		      Dwarf_CFI_Entry *entry)
{
	return dwarf_next_cfi(section->file->header.e_ident, &section->data, section->is_eh_frame,
			      offset, next, entry);
}

static void read_common(struct cfi_section *section, Dwarf_Off offset, struct common *common)
{
	bool is_arm64 = elf_is_arm64(section->file);
	Dwarf_CFI_Entry entry;
	Dwarf_Off next;

	*common = (struct common){ .offset = offset, .first_row.cfa_register = UNWIND_NO_REGISTER };
	if (offset >= section->data.d_size || read_entry(section, offset, &next, &entry) ||
	    !dwarf_cfi_cie_p(&entry))
		return;

	const Dwarf_CIE *cie = &entry.cie;
	struct machine machine = {
		.section = section,
		.common = common,
		.program = cursor_over(
			cie->initial_instructions,
			MAX(cie->initial_instructions_end - cie->initial_instructions, 0)),
		.row = common->first_row,
	};

	common->target = (struct cfi_target){
		.builder = section->builder,
		.rank = section->is_eh_frame ? RULE_FROM_EH_FRAME : RULE_FROM_DEBUG_FRAME,
		.registers = { cie->return_address_register,
			       is_arm64 ? DWARF_ARM64_FP : DWARF_X86_RBP,
			       is_arm64 ? UINT64_MAX : DWARF_X86_RBX },
	};
	if (is_arm64)
		machine.row.columns[UNWIND_AUX].how = CFI_OTHER;
	common->code_alignment = cie->code_alignment_factor;
	common->data_alignment = cie->data_alignment_factor;
	common->is_valid = read_augmentation(section, cie, common) && run(&machine);
	common->first_row = machine.row;
}

static void add_function(const struct cfi_section *section, const struct common *common,
			 const Dwarf_FDE *fde)
{
	struct machine machine = { .section = section,
				   .common = common,
				   .program =
					   cursor_over(fde->start, MAX(fde->end - fde->start, 0)),
				   .row = common->first_row };
	struct builder *builder = section->builder;
	uint64_t start = read_pointer(section, &machine.program, common->pointer_encoding);

	machine.location = start;
	machine.end =
		start + read_pointer(section, &machine.program, common->pointer_encoding & 0x0f);
	if (common->has_augmentation_data)
		take_block(&machine.program);
	/* A function that the linker discarded is left at address 0. */
	if (machine.program.failed || !start)
		return;
	claims_add(&builder->described, start, machine.end, 0, 0);
	claims_add(&builder->symbols, start, machine.end, 0, RANK_NAMELESS);
	if (run(&machine))
		advance_to(&machine, machine.end);
	else
		builder_add_kind(builder, machine.location, machine.end, UNWIND_UNSUPPORTED,
				 common->target.rank);
	if ((machine.saved_registers & EXCEPTION_REGISTERS) == EXCEPTION_REGISTERS)
		landing_add_rules(section->file, builder, start, machine.end);
}

static void add_section(struct cfi_section *section, struct cursor bytes)
{
	struct common common = { .offset = UINT64_MAX };

	section->data = (Elf_Data){ .d_buf = (void *)bytes.at, .d_size = bytes.left };
	for (Dwarf_Off offset = 0, next = 0; offset < bytes.left; offset = next) {
		Dwarf_CFI_Entry entry;
		int status = read_entry(section, offset, &next, &entry);

		/* After a bad entry whose length is good, libdw still says where the next is. */
		if (status > 0 || next <= offset)
			break;
		if (status < 0 || dwarf_cfi_cie_p(&entry))
			continue;
		if (entry.fde.CIE_pointer != common.offset)
			read_common(section, entry.fde.CIE_pointer, &common);
		if (common.is_valid)
			add_function(section, &common, &entry.fde);
	}
}

/* Finds .eh_frame as the run-time unwinder does, for a file that has no section headers. */
static uint64_t eh_frame_from_segments(const struct elf_file *file)
{
	vec_each(segment, &file->segments) {
		struct cursor header = elf_bytes_at(file, segment->p_vaddr);

		if (segment->p_type == PT_GNU_EH_FRAME &&
		    cursor_uint_at(header, 1, 1) == (DW_EH_PE_pcrel | DW_EH_PE_sdata4))
			return segment->p_vaddr + 4 + (int32_t)cursor_uint_at(header, 4, 4);
	}
	return 0;
}

void cfi_add_rules(struct elf_file *file, struct builder *builder)
{
	struct elf_section *eh_frame = elf_section_named(file, ".eh_frame");
	struct cfi_section section = { .file = file, .builder = builder };

	add_section(&section, elf_section_bytes(file, elf_section_named(file, ".debug_frame")));

	section.is_eh_frame = true;
	section.address = eh_frame ? eh_frame->header.sh_addr : eh_frame_from_segments(file);
	if (section.address)
		add_section(&section, eh_frame ? elf_section_bytes(file, eh_frame)
					       : elf_bytes_at(file, section.address));
}
