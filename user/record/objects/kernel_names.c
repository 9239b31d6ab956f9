#include "record/objects/kernel_names.h"

#include <errno.h>

#include "base/clock.h"
#include "base/io.h"
#include "base/log.h"
#include "base/text.h"

/* Reading kallsyms takes a tenth of a second. After a few reads, there is one a minute at most. */
#define QUICK_READS 3
#define READ_INTERVAL MINUTE

/* Lines are "NAME SIZE USERS DEPENDENTS STATE ADDRESS". */
static void read_modules(module_vec *modules)
{
	autofree char *text = read_text("/proc/modules");

	modules->len = 0;
	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		struct kernel_module module = {};
		const char *address = strstr(line, " 0x");

		if (!address)
			continue;
		snprintf(module.name, sizeof(module.name), "[%.60s]", strsep(&line, " "));
		module.size = strtoull(line, NULL, 10);
		module.start = strtoull(address, NULL, 16);
		vec_push(modules, module);
	}
}

static bool has_module(const module_vec *modules, const struct kernel_module *wanted)
{
	vec_each(module, modules)
		if (module->start == wanted->start && streq(module->name, wanted->name))
			return true;
	return false;
}

static void kallsyms_done(void *context, const struct job_request *request,
			  const struct job_reply *reply, int fd)
{
	struct kernel_names *names = context;
	struct index *index = reply->error ? NULL : index_open(fd);

	names->is_reading = false;
	if (!index) {
		/* Hidden addresses stay hidden, and the checks at the start have said so. */
		names->is_stale = reply->error != -EPERM;
		names->recent_reads -= reply->error == -EINTR && names->recent_reads;
		names->retry_at =
			monotonic_now() + MIN(job_retry_delay(names->failures), READ_INTERVAL);
		names->failures++;
		return;
	}
	index_close(names->index);
	names->index = index;
	names->is_stale = false;
	vec_free(&names->modules_in_index);
	names->modules_in_index = names->modules_when_asked;
	names->modules_when_asked = (module_vec){};
}

static void read_kallsyms(struct kernel_names *names)
{
	int64_t now = monotonic_now();

	if (now - names->last_read > READ_INTERVAL)
		names->recent_reads -= names->recent_reads > 0;
	if (names->is_reading || names->recent_reads >= QUICK_READS || now < names->retry_at)
		return;
	names->recent_reads++;
	names->last_read = now;
	names->is_reading = true;
	read_modules(&names->modules_when_asked);
	helper_submit(names->helper, &(struct job_request){ .kind = JOB_KERNEL }, kallsyms_done,
		      names);
}

void kernel_names_start(struct kernel_names *names, struct helper *helper)
{
	*names = (struct kernel_names){ .helper = helper, .bpf = bpf_symbols_start() };
	read_kallsyms(names);
}

void kernel_names_free(struct kernel_names *names)
{
	bpf_symbols_stop(names->bpf);
	index_close(names->index);
	vec_free(&names->modules);
	vec_free(&names->modules_when_asked);
	vec_free(&names->modules_in_index);
}

void kernel_names_refresh(struct kernel_names *names)
{
	bool has_new_module = false;

	bpf_symbols_poll(names->bpf);
	names->is_stale |= bpf_symbols_take_loss(names->bpf);
	read_modules(&names->modules);
	vec_each(module, &names->modules)
		has_new_module |= names->index && !has_module(&names->modules_in_index, module);
	if (names->is_stale || has_new_module)
		read_kallsyms(names);
}

/* A module's size counts its data too, so of those that seem to hold an address the last does. */
static const struct kernel_module *find_module(const module_vec *modules, uint64_t address)
{
	const struct kernel_module *found = NULL;

	vec_each(module, modules)
		if (address - module->start < module->size &&
		    (!found || module->start > found->start))
			found = module;
	return found;
}

/* Code outside the kernel's own can be replaced, so kallsyms is believed only if it still fits. */
static const char *name_loaded_code(const struct kernel_names *names, uint64_t address,
				    struct time_span slice, const char *listed,
				    const char **module_name)
{
	const char *program = bpf_symbols_find(names->bpf, address, slice);
	const struct kernel_module *module = find_module(&names->modules, address);

	if (!program && listed && starts_with(listed, "bpf_") && !module)
		program = names->is_stale ? "[bpf]" : listed;
	if (program) {
		*module_name = "[bpf]";
		return program;
	}
	if (!module)
		return NULL;
	*module_name = module->name;
	return has_module(&names->modules_in_index, module) ? listed : NULL;
}

struct symbol kernel_names_function(const struct kernel_names *names, uint64_t address)
{
	struct symbol symbol = {};

	if (names->index && address < index_header(names->index)->kernel_end)
		index_find_symbol(names->index, address, &symbol);
	return symbol;
}

struct symbol kernel_names_variable(const struct kernel_names *names, uint64_t address)
{
	struct symbol symbol = {};

	if (names->index)
		index_find_symbol(names->index, kernel_variable_address(address), &symbol);
	symbol.start = kernel_variable_address(symbol.start);
	return symbol;
}

bool kernel_names_name(const struct kernel_names *names, uint64_t address, bool was_interrupted,
		       struct time_span slice, struct naming *naming)
{
	bool is_lasting = false;
	const char *module = "[kernel]";
	struct symbol symbol = {};

	if (names->index) {
		const struct index_header *header = index_header(names->index);

		index_find_symbol(names->index, address - !was_interrupted, &symbol);
		/* The offset in the function gives nothing away of where the kernel lies. */
		naming->address = symbol.name ? address - symbol.start : 0;
		is_lasting = address >= header->kernel_start && address < header->kernel_end;
		if (!is_lasting) {
			symbol.name = name_loaded_code(names, address, slice, symbol.name, &module);
			naming->address = 0;
		}
	}
	naming->is_in_loaded_code = !streq(module, "[kernel]");
	naming->depends_on_time = !is_lasting;
	naming->module = module;
	naming_add(naming, (struct named_frame){ symbol.name ?: module, FRAME_KERNEL });
	return symbol.name &&
	       (starts_with(symbol.name, "asm_") || starts_with(symbol.name, "el1h_"));
}
