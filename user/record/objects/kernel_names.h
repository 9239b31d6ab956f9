/* Names of kernel code: kallsyms, kept right as modules and BPF programs come and go. */
#pragma once

#include "record/helper/helper.h"
#include "record/kernel/bpf_symbols.h"
#include "record/objects/core/object.h"

struct kernel_module {
	char name[64];
	uint64_t start, size;
};

typedef VEC(struct kernel_module) module_vec;

struct kernel_names {
	struct helper *helper;
	struct bpf_symbols *bpf;
	struct index *index;
	module_vec modules, modules_when_asked, modules_in_index;
	bool is_reading, is_stale;
	unsigned recent_reads, failures;
	int64_t last_read, retry_at;
};

void kernel_names_start(struct kernel_names *names, struct helper *helper);
void kernel_names_free(struct kernel_names *names);

/* Call it after each drain. It has kallsyms read again if that is needed, but seldom. */
void kernel_names_refresh(struct kernel_names *names);

/*
 * These return the function or the static variable that holds an address of the kernel itself. The
 * symbol's name is NULL if there is none.
 */
struct symbol kernel_names_function(const struct kernel_names *names, uint64_t address);
struct symbol kernel_names_variable(const struct kernel_names *names, uint64_t address);

/*
 * Adds the frame at the address to `naming`. Returns whether that function is the kernel's entry
 * for an interrupt, whose caller's address is no return address.
 */
bool kernel_names_name(const struct kernel_names *names, uint64_t address, bool was_interrupted,
		       struct time_span slice, struct naming *naming);
