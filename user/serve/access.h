/*
 * The settings that decide who may use the server: the address that it listens on, the host names
 * that it answers to, and its token. gate.h applies them to each request.
 */
#pragma once

#include <netdb.h>

#include "base/vec.h"

#define MIN_TOKEN_LENGTH 16

struct listen_address {
	struct sockaddr_storage socket;
	socklen_t size;
};

/*
 * Parses "HOST:PORT" or "[IPV6]:PORT". ":PORT" means every address, and a port alone means
 * loopback. Returns false if the text is none of these, or the host is unknown.
 */
bool listen_address_parse(const char *text, struct listen_address *address);
bool listen_address_is_loopback(const struct listen_address *address);

/* Formats the address as it appears in a URL. The caller frees the result. */
char *listen_address_text(const struct listen_address *address);

struct access {
	string_vec host_names; /* accepted besides IP addresses, localhost and the host's name */
	const char *token;
	/*
	 * Whether the token came from --token-file, so that every client must give it. Otherwise it
	 * is the random token of the printed link, which some local users can do without.
	 */
	bool token_is_required;
	string_vec archives; /* a local user who could read them all needs no token */
};

/*
 * Returns whether a request's Host header names this server. This stops DNS rebinding: another site
 * can point its own name at a local port, but the browser still sends that name.
 */
bool access_allows_host(const struct access *access, const char *host_header);

/* Returns whether `given` is the server's token. */
bool access_has_token(const struct access *access, const char *given);
