/* Who is at the other end of a TCP connection, as far as the kernel can tell. */
#pragma once

#include <netinet/in.h>

#include "base/mem.h"

#define NO_USER ((uid_t)-1)

struct peer {
	struct in6_addr address; /* an IPv4 address fills the first four bytes */
	uid_t user;		 /* NO_USER unless its socket is open on this host */
};

/* Looks up the peer of an accepted socket. What cannot be found out is left as 0 or NO_USER. */
struct peer peer_of(int connection);

/*
 * Returns whether the peer is root or the server's own user. Either could read its memory anyway.
 */
static inline bool peer_is_owner(const struct peer *peer)
{
	return !peer->user || peer->user == geteuid();
}

/* Compares local peers by user, because a user can connect from any loopback address. */
static inline bool peer_is_same(const struct peer *a, const struct peer *b)
{
	return a->user == b->user &&
	       (a->user != NO_USER || IN6_ARE_ADDR_EQUAL(&a->address, &b->address));
}
