/* What a cgroup's path alone says of its owner. */
#pragma once

#include "base/mem.h"
#include "model/vital_names.h"

#define ID_TEXT_SIZE 256

/* The fields that are not known are "". */
struct cgroup_identity {
	char of[ID_FIELD_COUNT][ID_TEXT_SIZE];
	uint64_t shares; /* what a container's runtime was asked for, or 0 */
	bool is_libvirt;
	bool is_named; /* the node's files gave the name, or there is none to find */
};

/*
 * Describes the path's last cgroup, and not those above it. Whatever a container
 * or a virtual machine makes below itself has no identity, so it cannot claim one.
 */
void cgroup_path_identify(const char *path, struct cgroup_identity *identity);

static inline bool identity_is_enclosed(const struct cgroup_identity *identity)
{
	return *identity->of[ID_CONTAINER_ID] || *identity->of[ID_VM_ID];
}

void identity_set(struct cgroup_identity *identity, enum identity_field field, const char *text);

/* Sets the namespace and the pod, and the workload as far as the pod's name shows it. */
void identity_set_pod(struct cgroup_identity *identity, const char *namespace, const char *pod);
