/* Files as input for the confined parsers. */
#pragma once

#include <sys/stat.h>
#include <xxhash.h>

#include "symbolizer/indexer.h"

/* A larger file is mapped, so that only the parts that are parsed take memory. */
#define MAX_COPIED_INPUT (256U << 20)

struct input_file {
	int fd;
	struct stat status;
	XXH128_hash_t hash;
};

/* Reads the whole file, in a little memory. */
int input_hash(struct input_file *file, uint64_t seed);

/*
 * The file's owner can change it at any time, and an index must not be stored
 * under the hash of other content. So a copy is parsed, and -ESTALE means that it
 * has another hash. A mapped file's hash covers its identity, and is not shared.
 */
int input_load(const struct input_file *file, uint64_t seed, struct input *input);
