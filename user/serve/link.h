/* The link that the server prints, with a token for those whom the files' modes do not let in. */
#pragma once

#include "base/mem.h"

#define LINK_TOKEN_BYTES 16

struct link_token {
	char text[2 * LINK_TOKEN_BYTES + 1];
};

struct link_token link_token_make(void);

/* Logs the link. Without a token, or to a log that others read, that is the plain address. */
void link_announce(const char *address, const char *token);
