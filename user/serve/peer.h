/* Who is at the other end of a TCP connection, as far as the kernel can tell. */
#pragma once

#include <netinet/in.h>

#include "base/mem.h"

#define NO_USER ((uid_t)-1)

struct peer {
	struct in6_addr address; /* of IPv4, the first four bytes */
	uid_t user;		 /* NO_USER unless its socket is open on this host */
};

struct peer peer_of(int connection);

/* Root, and whoever runs this process, could read its memory. */
static inline bool peer_is_owner(const struct peer *peer)
{
	return !peer->user || peer->user == geteuid();
}

/* A local user has all of loopback's addresses to choose from. */
static inline bool peer_is_same(const struct peer *a, const struct peer *b)
{
	return a->user == b->user &&
	       (a->user != NO_USER || IN6_ARE_ADDR_EQUAL(&a->address, &b->address));
}
