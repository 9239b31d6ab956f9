/*
 * Following the frame pointer blindly skips the caller of any function that has not set one up, and
 * the stack still looks whole. So each function without CFI, such as all of musl's, is followed
 * from its entry. It gets rules only if all paths agree on its frame, and only where they lead.
 */
#include "symbolizer/unwind/code_flow.h"

#include "base/idmap.h"
#include "symbolizer/unwind/entry_points.h"
#include "symbolizer/unwind/frame_state.h"

/* Bounds the time spent on one file to about a second. */
#define MAX_INSTRUCTIONS 1000000
#define MAX_CALL_DEPTH 64
/* musl's new thread: xor ebp, ebp; pop rdi */
#define THREAD_START "\x31\xed\x5f"
/* glibc's loader: mov rdi, rsp; call _dl_start; and after the call, mov r12, rax */
#define LOADER_START "\x48\x89\xe7\xe8"
#define LOADER_CALL_END 8
#define LOADER_RESUMES "\x49\x89\xc4"

enum start_status {
	START_FOUND = 1,
	START_RETURNS,
	START_MAY_RETURN,
	START_NEVER_RETURNS
};

struct position {
	uint64_t address;
	struct frame_state state;
	uint32_t stretch;
};

/*
 * A call to an unknown function may never return, and what follows is then other code. So a stretch
 * begins there, and counts only once it leads to a return or back into an earlier stretch.
 */
struct stretch {
	uint32_t parent;
	bool is_proved;
};

struct visit {
	struct position position;
	uint32_t size;
	uint32_t function; /* its number, or 0 if the visit has turned out to be none */
};

struct flow {
	const struct elf_file *file;
	struct builder *builder;
	csh disassembler;
	cs_insn *instruction;
	span_vec described;
	u64_vec starts;
	u64_vec guesses;       /* addresses that code takes, which may be those of functions */
	struct idmap statuses; /* of the starts */
	VEC(struct visit) visits;
	struct idmap visited; /* each instruction's number in `visits`, plus one */
	uint32_t function_count, step_count;
	unsigned depth;
};

/* The walk through one function, and through those that it jumps on to. */
struct function {
	VEC(struct position) pending;
	uint32_t number;
	u32_vec visits;
	VEC(struct stretch) stretches;
	bool returns, may_return;
	bool has_proof; /* it has returned or called with the stack as a function's must be */
	bool has_odd_call;
};

static bool in_group(const struct flow *flow, unsigned group)
{
	return cs_insn_group(flow->disassembler, flow->instruction, group);
}

struct control {
	uint64_t target; /* of a direct call or jump, else 0 */
	bool is_call, is_return, falls_through;
	bool goes_anywhere; /* it jumps through a register or memory */
};

static struct control control_of(const struct flow *flow)
{
	const cs_detail *detail = flow->instruction->detail;
	unsigned id = flow->instruction->id;
	struct control control = {};

	if (elf_is_arm64(flow->file)) {
		const cs_arm64_op *last =
			&detail->arm64.operands[MAX(detail->arm64.op_count, 1) - 1];
		bool is_always =
			detail->arm64.cc == ARM64_CC_INVALID || detail->arm64.cc == ARM64_CC_AL;

		control.is_call = id == ARM64_INS_BL || id == ARM64_INS_BLR;
		control.is_return = id == ARM64_INS_RET;
		control.falls_through = id != ARM64_INS_BR && id != ARM64_INS_BRK &&
					!(id == ARM64_INS_B && is_always);
		control.target = last->type == ARM64_OP_IMM ? last->imm : 0;
	} else {
		control.is_call = in_group(flow, CS_GRP_CALL);
		control.is_return = in_group(flow, CS_GRP_RET);
		control.falls_through = id != X86_INS_JMP && id != X86_INS_HLT &&
					id != X86_INS_UD2 && id != X86_INS_INT3;
		control.target =
			detail->x86.operands->type == X86_OP_IMM ? detail->x86.operands->imm : 0;
	}
	control.falls_through &= !control.is_return;
	if (!control.is_call && !in_group(flow, CS_GRP_JUMP))
		control.target = 0;
	control.goes_anywhere = !control.target &&
				(elf_is_arm64(flow->file) ? id == ARM64_INS_BR : id == X86_INS_JMP);
	return control;
}

static enum start_status status_of(const struct flow *flow, uint64_t address)
{
	const enum start_status *status = idmap_get(&flow->statuses, address);

	return status ? *status : 0;
}

static void add_start(struct flow *flow, uint64_t address)
{
	if (!address || spans_cover(&flow->described, address) || status_of(flow, address))
		return;

	enum start_status *status = must_malloc(sizeof(*status));

	*status = START_FOUND;
	idmap_put(&flow->statuses, address, status);
	vec_push(&flow->starts, address);
}

static bool is_at_entry(const struct flow *flow, const struct frame_state *state)
{
	struct frame_state entry = frame_at_entry(elf_is_arm64(flow->file));

	return state->stack_pointer == entry.stack_pointer && !state->frame_pointer;
}

static void go_to(struct flow *flow, struct function *function, struct position from,
		  uint64_t address)
{
	/* After a call that never returns, the next bytes are another function's. */
	if (!is_at_entry(flow, &from.state) && status_of(flow, address))
		return;
	from.address = address;
	vec_push(&function->pending, from);
}

/* lea REGISTER, [rip + N] */
static void note_taken_address(struct flow *flow)
{
	const cs_insn *instruction = flow->instruction;
	const cs_x86_op *source = &instruction->detail->x86.operands[1];

	if (!elf_is_arm64(flow->file) && instruction->id == X86_INS_LEA &&
	    source->mem.base == X86_REG_RIP)
		vec_push(&flow->guesses,
			 instruction->address + instruction->size + source->mem.disp);
}

/* mov REGISTER, rbx or rbp. No function begins by using what it must only keep for its caller. */
static bool uses_kept_register(struct cursor code)
{
	uint32_t bytes = cursor_uint_at(code, 0, 3);
	uint16_t move = (bytes & 0xfe) == 0x48 ? bytes >> 8 : bytes;

	return (move & 0xf8ff) == 0xd889 || (move & 0xf8ff) == 0xe889;
}

/* A compiler may know that a call does not return, although its function could. Padding follows. */
static bool may_end_here(struct cursor code, uint64_t address)
{
	uint8_t first = cursor_uint_at(code, 0, 1);

	return (address % 16 == 0 && !uses_kept_register(code)) || first == 0x90 || first == 0x66 ||
	       cursor_starts_with(code, "\x0f\x1f", 2);
}

static void prove(struct function *function, uint32_t number)
{
	for (; !function->stretches.at[number].is_proved;
	     number = function->stretches.at[number].parent)
		function->stretches.at[number].is_proved = true;
}

/* Returns whether a path agrees with the one that came to its instruction first. */
static bool join(const struct flow *flow, struct function *function, const struct position *own,
		 const struct visit *first)
{
	uint32_t stretch = first->position.stretch;

	function->may_return |= is_at_entry(flow, &own->state);
	if (first->function == function->number && stretch < own->stretch &&
	    function->stretches.at[stretch].is_proved)
		prove(function, own->stretch);
	return frames_agree(&own->state, &first->position.state);
}

static enum start_status follow_start(struct flow *flow, uint64_t start);

/* Steps through one instruction. Returns false if it contradicts what other paths have found. */
/* NOLINTNEXTLINE(misc-no-recursion): MAX_CALL_DEPTH ends it */
static bool visit(struct flow *flow, struct function *function, struct position position)
{
	struct cursor code = elf_bytes_at(flow->file, position.address);
	bool is_arm64 = elf_is_arm64(flow->file);
	uint64_t next = position.address;

	if (!is_arm64 && is_at_entry(flow, &position.state) &&
	    cursor_starts_with(code, THREAD_START, strlen(THREAD_START)))
		position.state = (struct frame_state){ .is_root = true };

	uintptr_t seen = (uintptr_t)idmap_get(&flow->visited, position.address);

	if (seen && flow->visits.at[seen - 1].function)
		return join(flow, function, &position, &flow->visits.at[seen - 1]);
	if (spans_cover(&flow->described, next) || flow->step_count++ >= MAX_INSTRUCTIONS ||
	    !code.left ||
	    !cs_disasm_iter(flow->disassembler, &code.at, &code.left, &next, flow->instruction)) {
		function->may_return = true;
		return true;
	}
	if (!seen) {
		seen = flow->visits.len + 1;
		idmap_put(&flow->visited, position.address, (void *)seen);
	}
	*vec_grow_to(&flow->visits, seen - 1) =
		(struct visit){ position, flow->instruction->size, function->number };
	vec_push(&function->visits, seen - 1);
	note_taken_address(flow);

	struct control control = control_of(flow);
	bool is_aligned = position.state.stack_pointer % 16 == 0;

	function->returns |= control.is_return;
	function->may_return |= control.goes_anywhere;
	function->has_proof |= control.is_return || (control.is_call && is_aligned);
	function->has_odd_call |= control.is_call && !is_aligned;
	if (control.is_return) {
		if (!position.state.saved[UNWIND_FP] && !position.state.saved[UNWIND_AUX])
			prove(function, position.stretch);
		return is_at_entry(flow, &position.state);
	}

	bool is_known = position.state.is_root ||
			(is_arm64 ? frame_step_arm64 : frame_step_x86)(
				&position.state, flow->disassembler, flow->instruction);
	enum start_status callee = control.target && control.is_call
					   ? follow_start(flow, control.target)
					   : START_RETURNS;

	control.falls_through &= callee != START_NEVER_RETURNS;
	if (callee == START_MAY_RETURN ||
	    (control.is_call && !is_arm64 && may_end_here(code, next))) {
		vec_push(&function->stretches, (struct stretch){ position.stretch });
		position.stretch = function->stretches.len - 1;
	}
	function->may_return |= !is_known;
	if (is_known && control.target && !control.is_call)
		go_to(flow, function, position, control.target);
	if (is_known && control.falls_through)
		go_to(flow, function, position, next);
	return true;
}

/* Adds a function's rules. A guess must prove itself. */
/* NOLINTNEXTLINE(misc-no-recursion): as above */
static enum start_status follow(struct flow *flow, struct position entry, bool is_guess)
{
	struct function function = { .number = ++flow->function_count };
	bool agrees = true;

	vec_push(&function.stretches, (struct stretch){ .is_proved = true });
	vec_push(&function.pending, entry);
	while (agrees && function.pending.len)
		agrees = visit(flow, &function, function.pending.at[--function.pending.len]);
	agrees &= !is_guess || (function.has_proof && !function.has_odd_call);
	vec_each(number, &function.visits) {
		struct visit *done = &flow->visits.at[*number];
		struct unwind_rule rule =
			frame_rule(&done->position.state, elf_is_arm64(flow->file));

		if (agrees && function.stretches.at[done->position.stretch].is_proved)
			builder_add_rule(flow->builder, done->position.address,
					 done->position.address + done->size, &rule,
					 RULE_FROM_CODE);
		else
			done->function = 0;
	}
	vec_free(&function.pending);
	vec_free(&function.visits);
	vec_free(&function.stretches);
	if (agrees && function.returns)
		return START_RETURNS;
	return function.may_return || !agrees ? START_MAY_RETURN : START_NEVER_RETURNS;
}

/* Follows the function, unless that has been done. */
/* NOLINTNEXTLINE(misc-no-recursion): as above */
static enum start_status follow_start(struct flow *flow, uint64_t start)
{
	add_start(flow, start);

	enum start_status *status = idmap_get(&flow->statuses, start);
	struct position entry = { start, frame_at_entry(elf_is_arm64(flow->file)) };

	if (status && *status == START_FOUND && flow->depth < MAX_CALL_DEPTH) {
		*status = START_MAY_RETURN;
		flow->depth++;
		*status = follow(flow, entry, false);
		flow->depth--;
	}
	return status && *status != START_FOUND ? *status : START_MAY_RETURN;
}

static bool is_executable(const struct flow *flow, uint64_t address)
{
	vec_each(section, &flow->file->sections)
		if ((section->header.sh_flags & SHF_EXECINSTR) &&
		    address - section->header.sh_addr < section->header.sh_size)
			return true;
	return false;
}

/* A root's call seldom returns. The loader's does, and it goes on to run the constructors. */
static void follow_root(struct flow *flow, uint64_t start)
{
	struct cursor code = elf_bytes_at(flow->file, start);
	struct frame_state root = { .is_root = true };

	follow(flow, (struct position){ start, root }, false);
	if (cursor_starts_with(code, LOADER_START, strlen(LOADER_START)) &&
	    cursor_starts_with(cursor_from(code, LOADER_CALL_END), LOADER_RESUMES,
			       strlen(LOADER_RESUMES)))
		follow(flow, (struct position){ start + LOADER_CALL_END, root }, false);
}

static void follow_all(struct flow *flow)
{
	struct frame_state entry = frame_at_entry(elf_is_arm64(flow->file));

	if (flow->file->header.e_entry)
		follow_root(flow, flow->file->header.e_entry);
	for (size_t started = 0, guessed = 0;
	     started < flow->starts.len || guessed < flow->guesses.len;) {
		if (started < flow->starts.len) {
			follow_start(flow, flow->starts.at[started++]);
			continue;
		}

		uint64_t guess = flow->guesses.at[guessed++];

		if (is_executable(flow, guess))
			follow(flow, (struct position){ guess, entry }, true);
	}
}

static bool free_status(void *status, void *unused)
{
	free(status);
	return true;
}

void code_flow_add_rules(struct elf_file *file, struct builder *builder, const u64_vec *starts)
{
	struct flow flow = { .file = file, .builder = builder };
	bool is_arm64 = elf_is_arm64(file);

	if (cs_open(is_arm64 ? CS_ARCH_ARM64 : CS_ARCH_X86, is_arm64 ? CS_MODE_ARM : CS_MODE_64,
		    &flow.disassembler))
		return;
	cs_option(flow.disassembler, CS_OPT_DETAIL, CS_OPT_ON);
	flow.instruction = cs_malloc(flow.disassembler);
	flow.described = claims_resolve(&builder->described);

	autovec u64_vec unnamed = entry_points_find(file, &flow.described);

	vec_each(start, starts)
		add_start(&flow, *start);
	vec_each(start, &unnamed)
		add_start(&flow, *start);
	follow_all(&flow);

	cs_free(flow.instruction, 1);
	cs_close(&flow.disassembler);
	vec_free(&flow.described);
	vec_free(&flow.starts);
	vec_free(&flow.guesses);
	idmap_sweep(&flow.statuses, free_status, NULL);
	idmap_free(&flow.statuses);
	idmap_free(&flow.visited);
	vec_free(&flow.visits);
}
