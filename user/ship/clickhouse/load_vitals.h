#pragma once

#include "model/vitals.h"
#include "store/clickhouse/uploads.h"

/* Adds a row for each point, and an outline: the minute's counts, summed over its CPUs. */
void load_vitals(const struct upload_key *key, const struct vitals *vitals, struct block *block);
