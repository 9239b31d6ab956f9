/*
 * Names the service that a thread works for, by a name that outlasts a restart. That is its virtual
 * machine, its Kubernetes workload, its container or its systemd service. Without one it is its
 * program, and a kernel thread goes by its name up to any slash.
 */
#pragma once

#include "analysis/core/row_filter.h"

/* A zeroed table is empty. Its numbers hold across files. */
struct service_table {
	struct dict names;
	u32_vec fields;	 /* By service: the identity_field that names it, or ID_FIELD_COUNT. */
	u32_vec of_task; /* Caches the current file's services, plus one. */
};

/* Call it before the rows of each file. */
static inline void service_table_enter_file(struct service_table *table)
{
	table->of_task.len = 0;
}

/* Returns the number of the row's service. */
uint32_t service_of_row(struct service_table *table, const struct row_filter *filter,
			const struct row *row);

static inline const char *service_table_name(const struct service_table *table, uint32_t number)
{
	return dict_key(&table->names, number);
}

void service_table_free(struct service_table *table);
