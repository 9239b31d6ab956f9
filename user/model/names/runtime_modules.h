/* The modules, such as `[python]`, that the frames of language runtimes belong to. */
#pragma once

#include <stdbool.h>

#include "bpf/abi/runtimes.h"

struct runtime_module {
	const char *name;
	bool shows_source; /* its frames read `function (file:line)` */
};

/* By runtime_id. RUNTIME_NATIVE has none. */
extern const struct runtime_module runtime_modules[RUNTIME_COUNT];

/* NULL if no runtime has that module. */
const struct runtime_module *runtime_module_named(const char *name);
