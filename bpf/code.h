/* Finds the file, or the JIT code, that an address of the current process lies in. */
#pragma once

#include "bpf/walk.h"

/* Linux 6.1 takes no key from a global function's argument, so this one is on the stack. */
static __always_inline struct file_info *find_file(__u64 key)
{
	return bpf_map_lookup_elem(&files, &key);
}

static __always_inline bool announce_file(struct walk *walk, const struct mapping *mapping)
{
	__u64 key = walk->code.object, tag = key + state.object_generation;
	struct known_file *known = &walk->files[key % KNOWN_FILES];

	if (known->announced_tag != tag &&
	    !announce_once(key, EVENT_FILE, mapping->file, mapping->start, mapping->end))
		return false;
	known->announced_tag = tag;
	return true;
}

/* NULL if the table of walk->code is not loaded. */
static __always_inline const struct table_info *find_table(struct walk *walk)
{
	__u64 key = walk->code.object, tag = key + state.table_generation;
	struct known_file *known = &walk->files[key % KNOWN_FILES];

	if (known->table_tag != tag) {
		struct file_info *file = find_file(key);

		if (!file)
			return NULL;
		known->table = file->table;
		known->table_tag = tag;
	}
	return &known->table;
}

/* Points walk->code at the executable mapping that holds the address. */
__noinline int find_code(struct walk *walk, __u64 address)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct known_thread *thread = known_thread(task);
	struct mapping mapping;
	bool announced = true;

	if (!walk || !thread)
		return false;
	for (__u32 i = 0; i < RECENT_MAPPINGS && i < thread->mappings_found; i++) {
		if (address - thread->mappings[i].start < thread->mappings[i].size) {
			walk->code = thread->mappings[i];
			return true;
		}
	}

	struct mm_struct *mm = BPF_CORE_READ(task, mm);

	/* Another thread may be changing the tree, so a miss gets a second try. */
	for (int try = 0; !find_mapping(&walk->node, mm, address, &mapping); try++)
		if (try)
			return false;
	if (!(mapping.flags & VM_EXEC))
		return false;

	struct code_mapping *code = &walk->code;

	*code = (struct code_mapping){ mapping.start, mapping.end - mapping.start };
	if (mapping.file) {
		code->object = file_key(mapping.file);
		code->base = mapping.start - mapping.file_offset;
		announced = announce_file(walk, &mapping);
	} else if (mapping.start == (__u64)BPF_CORE_READ(mm, context.vdso)) {
		code->object = OBJECT_VDSO;
		code->base = mapping.start;
	} else {
		code->object = process_key(task);
		code->is_jit = true;
		announced = announce_once(code->object, EVENT_JIT_PROCESS, NULL, 0, 0);
	}
	walk->ring_was_full |= !announced;
	if (announced)
		thread->mappings[thread->mappings_found++ % RECENT_MAPPINGS] = *code;
	return true;
}
