/* Turns a minute's vitals into rows of the table `vitals`. */
#pragma once

#include "model/vitals.h"
#include "store/clickhouse/uploads.h"

/* Adds a row for each point, and coarse rows that sum the CPUs' counts over the whole minute. */
void load_vitals(const struct upload_key *key, const struct vitals *vitals, struct block *block);
