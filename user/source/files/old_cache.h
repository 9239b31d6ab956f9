/* Release 0.2 kept sums of minutes in each user's cache folder, out of retention's reach. */
#pragma once

void old_cache_remove(void);
