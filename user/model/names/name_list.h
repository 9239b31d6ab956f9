/* Lists of function names, by which analyses recognize what a stack is doing. */
#pragma once

#include <stdbool.h>

/*
 * Returns whether the name is in the list, which is words with spaces between them. A word may
 * start or end with the wildcard `*`. The name may go on with a frame's suffix, a script's "
 * (file:line)", or a compiler's suffix such as ".part.0". A NULL list is empty.
 */
bool name_list_has(const char *list, const char *name);

/*
 * On CPUs with FRED, interrupts, faults and system calls all enter the kernel through the same
 * outermost functions. So these lists name the functions one level further in.
 */
#define INTERRUPT_FUNCTIONS                                                                    \
	"asm_sysvec_* asm_common_interrupt asm_fred_entry_from_kvm fred_extint fred_sysvec_* " \
	"common_interrupt el0_interrupt el1_interrupt"
#define SOFTIRQ_FUNCTIONS "__do_softirq handle_softirqs"
#define FAULT_FUNCTIONS "asm_exc_page_fault exc_page_fault do_mem_abort el0_da el0_ia"
#define NESTED_FAULT_FUNCTIONS "kvm_mmu_page_fault kvm_tdp_page_fault kvm_handle_guest_abort"
#define SYSTEM_CALL_FUNCTIONS "entry_SYSCALL_* do_syscall_64 do_fast_syscall_32 el0_svc do_el0_svc"
#define C_LIBRARIES "libc libc-* libpthread* ld-musl* [vdso]"
#define FUTEX_FUNCTIONS "do_futex *_sys_futex*"
