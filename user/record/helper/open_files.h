/* Opens files whose paths a profiled process chose. Errors are negative errno. */
#pragma once

#include "record/helper/protocol.h"

/* Whether the PID still belongs to the process that was sighted. */
bool sighted_process_is_alive(const struct sighting *seen);

/* The root folder of a process, as an O_PATH descriptor. */
int open_process_root(uint32_t pid);

/*
 * Opens the root folder that has this key, if it is one that outlives its processes: the recorder's
 * own, or the host's.
 */
int open_lasting_root(int identify, uint32_t root);

/* Finds the file that a request's sighting was of, and proves it by its key. */
int open_sampled_file(int identify, const struct job_request *request, uint64_t *key);
