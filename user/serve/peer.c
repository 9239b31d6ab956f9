#include "serve/peer.h"

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/tcp.h>

union endpoint {
	struct sockaddr any;
	struct sockaddr_in four;
	struct sockaddr_in6 six;
};

/* Copies the endpoint's IP address, and returns its port. */
static in_port_t copy_address(void *to, const union endpoint *end)
{
	if (end->any.sa_family == AF_INET6) {
		memcpy(to, &end->six.sin6_addr, sizeof(end->six.sin6_addr));
		return end->six.sin6_port;
	}
	memcpy(to, &end->four.sin_addr, sizeof(end->four.sin_addr));
	return end->four.sin_port;
}

static uid_t user_of_socket(const union endpoint *from, const union endpoint *to)
{
	autoclose int kernel = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
	struct {
		struct nlmsghdr header;
		struct inet_diag_req_v2 body;
	} question = { { sizeof(question), SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST },
		       { from->any.sa_family, IPPROTO_TCP,
			 .id.idiag_cookie = { INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE } } };
	struct {
		struct nlmsghdr header;
		struct inet_diag_msg body;
	} answer;

	question.body.id.idiag_sport = copy_address(question.body.id.idiag_src, from);
	question.body.id.idiag_dport = copy_address(question.body.id.idiag_dst, to);
	if (kernel < 0 || send(kernel, &question, sizeof(question), 0) < 0 ||
	    recv(kernel, &answer, sizeof(answer), MSG_DONTWAIT) != sizeof(answer) ||
	    answer.header.nlmsg_type != SOCK_DIAG_BY_FAMILY)
		return NO_USER;
	/*
	 * The kernel reports a closed socket as root's, and if the socket is gone it describes a
	 * listener instead. So only an established socket counts.
	 */
	return answer.body.idiag_state == TCP_ESTABLISHED && answer.body.idiag_inode
		       ? answer.body.idiag_uid
		       : NO_USER;
}

struct peer peer_of(int connection)
{
	union endpoint near = { .six = {} }, far = { .six = {} };
	struct peer peer = { .user = NO_USER };

	if (getsockname(connection, &near.any, &(socklen_t){ sizeof(near) }) ||
	    getpeername(connection, &far.any, &(socklen_t){ sizeof(far) }))
		return peer;
	copy_address(&peer.address, &far);
	peer.user = user_of_socket(&far, &near);
	return peer;
}
