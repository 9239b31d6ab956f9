/* Random numbers from the kernel, which are good enough for secrets. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Fills the buffer. It aborts if the kernel refuses, because a secret must never be guessable. */
void random_bytes(void *bytes, size_t size);

uint64_t random_number(void);
