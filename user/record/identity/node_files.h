/* Names from the files that the kubelet, container runtimes and hypervisors keep on a node. */
#pragma once

#include "record/identity/cgroup_path.h"

/*
 * Adds to what the cgroup's path gave. These files also hold arguments and
 * environments, so only the helper's jobs read them. `root` goes before each path.
 */
void node_files_identify(const char *root, struct cgroup_identity *identity);
