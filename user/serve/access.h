/* Who may ask: by the address that is listened on, the name that was used for it, and a token. */
#pragma once

#include <netdb.h>

#include "base/vec.h"

#define MIN_TOKEN_LENGTH 16

struct listen_address {
	struct sockaddr_storage socket;
	socklen_t size;
};

/* "HOST:PORT", "[IPV6]:PORT", ":PORT" for all addresses, or a port alone for loopback. */
bool listen_address_parse(const char *text, struct listen_address *address);
bool listen_address_is_loopback(const struct listen_address *address);

/* As in a URL. The caller frees it. */
char *listen_address_text(const struct listen_address *address);

struct access {
	string_vec host_names; /* beside addresses, localhost and this host's own */
	const char *token;
	/* The token is from a file, so everyone must give it. Otherwise it is the link's. */
	bool token_is_required;
	string_vec archives; /* whoever could read all of these needs no link; none for a fleet */
};

/* Another site can reach a local port by pointing its own name at it, but cannot hide the name. */
bool access_allows_host(const struct access *access, const char *host_header);

bool access_has_token(const struct access *access, const char *given);
