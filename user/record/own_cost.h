/* What the recorder itself takes from the host, with its helper and the helper's jobs. */
#pragma once

#include "archive/summary.h"

/* The CPU time is that since the start. */
struct own_cost own_cost_read(pid_t helper);
