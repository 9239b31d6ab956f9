/* Tells `doctor` why a running process would not get whole, named stacks. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Returns sentences, which the caller frees, or NULL if all is well. */
char *runtimes_advise_on_process(uint32_t pid, bool reads_user_memory);
