/* Parses --label, which has the same spellings when recording and when reading. */
#pragma once

#include "cli/flags/flags.h"

flag_parser flag_new_label;    /* Adds labels to a JSON object. */
flag_parser flag_wanted_label; /* Adds KEY=GLOB filters to a string_vec. */
