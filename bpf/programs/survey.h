/* The program with which user/record/sources/waits/direct_map.c finds and tests the direct map. */
#pragma once

#include "bpf/unwind/user_pages.h"

struct kernel_survey kernel_survey;
__u64 surveyed_word;

#if UNWIND_ARM64
static __always_inline bool survey_architecture(struct task_struct *task)
{
	return true;
}
#else
static __always_inline bool survey_architecture(struct task_struct *task)
{
	struct ptdesc *table = NULL;
	struct page *page = NULL;

	kernel_survey.page_size = bpf_core_type_size(struct page);
	if (bpf_core_field_exists(table->pt_mm))
		kernel_survey.mm_offset = bpf_core_field_offset(struct ptdesc, pt_mm);
	else if (bpf_core_field_exists(page->pt_mm))
		kernel_survey.mm_offset = bpf_core_field_offset(struct page, pt_mm);
	return kernel_survey.mm_offset && bpf_core_field_exists(task->stack_vm_area) &&
	       !bpf_probe_read_kernel(&kernel_survey.stack_page, sizeof(__u64),
				      BPF_CORE_READ(task, stack_vm_area, pages));
}
#endif

/* The arguments are an enum survey_topic and an address. Returns whether there is an answer. */
SEC("raw_tp")
int survey(struct bpf_raw_tracepoint_args *context)
{
	struct task_struct *task = (void *)bpf_get_current_task();
	__u64 topic = context->args[0], address = context->args[1];

	visited_task = (__u64)task;
	forget_tables();
	if (topic == SURVEY_USER_WORD)
		address = fetch_user(address, sizeof(surveyed_word), false);
	if (topic != SURVEY_CALLER)
		return !bpf_probe_read_kernel(&surveyed_word, sizeof(surveyed_word),
					      (void *)address);
	kernel_survey.mm = (__u64)BPF_CORE_READ(task, mm);
	kernel_survey.top_table = (__u64)BPF_CORE_READ(task, mm, pgd);
	return survey_architecture(task);
}
