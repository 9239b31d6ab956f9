"""Folded lines with the names that real kernels have."""


def kernel(names):
    return ";".join(f"{name}_[k]" for name in names.split())


SYSCALL = kernel("entry_SYSCALL_64_after_hwframe do_syscall_64")
FAULT = kernel("asm_exc_page_fault exc_page_fault do_user_addr_fault handle_mm_fault")
INTERRUPT = kernel("asm_common_interrupt common_interrupt __irq_exit_rcu handle_softirqs")
SPIN = kernel("_raw_spin_lock native_queued_spin_lock_slowpath")
FLOCK = f"main;commit;{SYSCALL};{kernel('__x64_sys_flock flock_lock_inode')}"
VCPU = f"qemu;kvm_vcpu_thread_fn;{SYSCALL};{kernel('__x64_sys_ioctl kvm_arch_vcpu_ioctl_run')}"
NESTED_FAULT = f"{VCPU};{kernel('kvm_mmu_page_fault kvm_tdp_page_fault')}"
HUGE_FAULT = f"{NESTED_FAULT};" + kernel(
    "get_user_pages_unlocked handle_mm_fault do_huge_pmd_anonymous_page try_to_compact_pages "
    "compact_zone isolate_freepages_block"
)
