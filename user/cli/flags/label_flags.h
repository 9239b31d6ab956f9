/* --label, which writers and readers take in the same spellings. */
#pragma once

#include "cli/flags/flags.h"

flag_parser flag_new_label;    /* a JSON object */
flag_parser flag_wanted_label; /* string_vec, of KEY=GLOB */
