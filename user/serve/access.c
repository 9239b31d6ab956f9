#include "serve/access.h"

#include <arpa/inet.h>
#include <sys/utsname.h>

#include "base/text.h"

#define LOOPBACK "127.0.0.1"

/*
 * Splits the text in place, and returns the host without brackets. `port` is set to NULL if the
 * text has none.
 */
static char *split_address(char *text, char **port)
{
	char *end = *text == '[' ? strchr(text, ']') : NULL;

	*port = strchr(end ?: text, ':');
	if (*port)
		*(*port)++ = '\0';
	if (!end || end[1])
		return text;
	*end = '\0';
	return text + 1;
}

bool listen_address_parse(const char *text, struct listen_address *address)
{
	autofree char *copy = must_asprintf("%s%s", strchr(text, ':') ? "" : LOOPBACK ":", text);
	char *port, *host = split_address(copy, &port);
	struct addrinfo *found, hints = { AI_NUMERICSERV, .ai_socktype = SOCK_STREAM };
	uint64_t number;

	if (!port || !text_to_uint(port, UINT16_MAX, &number) ||
	    getaddrinfo(*host ? host : "0.0.0.0", port, &hints, &found))
		return false;
	address->size = found->ai_addrlen;
	memcpy(&address->socket, found->ai_addr, address->size);
	freeaddrinfo(found);
	return true;
}

bool listen_address_is_loopback(const struct listen_address *address)
{
	const struct sockaddr_in *four = (const void *)&address->socket;
	const struct sockaddr_in6 *six = (const void *)&address->socket;

	return address->socket.ss_family == AF_INET6
		       ? IN6_IS_ADDR_LOOPBACK(&six->sin6_addr)
		       : ntohl(four->sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}

char *listen_address_text(const struct listen_address *address)
{
	char host[NI_MAXHOST] = "", port[NI_MAXSERV] = "";

	getnameinfo((const void *)&address->socket, address->size, host, sizeof(host), port,
		    sizeof(port), NI_NUMERICHOST | NI_NUMERICSERV);
	return must_asprintf(strchr(host, ':') ? "[%s]:%s" : "%s:%s", host, port);
}

bool access_allows_host(const struct access *access, const char *host_header)
{
	autofree char *copy = must_strdup(host_header);
	char *port, *host = split_address(copy, &port);
	struct in6_addr address;
	struct utsname own;

	vec_each(name, &access->host_names)
		if (!strcasecmp(host, *name))
			return true;
	return !strcasecmp(host, "localhost") ||
	       (!uname(&own) && !strcasecmp(host, own.nodename)) ||
	       inet_pton(AF_INET, host, &address) > 0 || inet_pton(AF_INET6, host, &address) > 0;
}

/* The comparison does not stop at a difference, so its timing cannot guide a guesser. */
bool access_has_token(const struct access *access, const char *given)
{
	size_t length = strlen(access->token), given_length = strlen(given);
	unsigned difference = length != given_length;

	for (size_t i = 0; i < given_length; i++)
		difference |= given[i] ^ access->token[i % length];
	return !difference;
}
