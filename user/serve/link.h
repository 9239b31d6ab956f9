/*
 * The link that the server prints when it starts. Its token lets in people who could not read the
 * archive's files themselves.
 */
#pragma once

#include "base/mem.h"

#define LINK_TOKEN_BYTES 16

struct link_token {
	char text[2 * LINK_TOKEN_BYTES + 1];
};

/* Makes a random token, in hexadecimal. Returns 0, or logs why not and returns -errno. */
int link_token_make(struct link_token *token);

/* Logs the link. It leaves the token out if that is NULL, or if others could read the log. */
void link_announce(const char *address, const char *token);
