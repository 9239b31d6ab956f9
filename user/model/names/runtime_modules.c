#include "model/names/runtime_modules.h"

#include "base/text.h"

#define MODULE_OF(NAME, name, module, shows_source) [RUNTIME_##NAME] = { module, shows_source },

const struct runtime_module runtime_modules[] = { FOR_EACH_RUNTIME(MODULE_OF) };

const struct runtime_module *runtime_module_named(const char *name)
{
	for (int id = RUNTIME_NATIVE + 1; *name == '[' && id < RUNTIME_COUNT; id++)
		if (streq(runtime_modules[id].name, name))
			return &runtime_modules[id];
	return NULL;
}
