/* Random numbers from the kernel. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Fills the buffer with bytes fit for a secret. On failure, returns false and sets errno. */
__attribute__((warn_unused_result)) bool random_bytes(void *bytes, size_t size);

/* Returns a number for jitter or a unique name. It never fails, and so is not fit for a secret. */
uint64_t random_number(void);
