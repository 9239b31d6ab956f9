/* Keeps libbpf's own messages off the terminal. */
#pragma once

/* Makes libbpf print nothing, unless FLAMELOG_DEBUG is set. */
void quieten_libbpf(void);
