#include "agent/sources/legacy/sockets.h"

#include <dirent.h>
#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "agent/system/proc.h"
#include "protocol/link/tcp.h"

/** One search for a socket looks at no more descriptors than this. */
#define MAX_DESCRIPTORS 20000

static int stream_socket(int family)
{
	return socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
}

static socklen_t abstract_address(const char *name, struct sockaddr_un *out)
{
	*out = (struct sockaddr_un){ .sun_family = AF_UNIX };
	memcpy(out->sun_path + 1, name, strlen(name));
	return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + strlen(name));
}

int legacy_listen_local(const char *name)
{
	struct sockaddr_un address;
	socklen_t size = abstract_address(name, &address);
	AUTO_CLOSE int fd = stream_socket(AF_UNIX);
	if (fd < 0 || bind(fd, (struct sockaddr *)&address, size) < 0 ||
	    listen(fd, LEGACY_BACKLOG) < 0)
		return -1;
	return fd_take(&fd);
}

int legacy_listen_tcp(const char *address, uint16_t port)
{
	union tcp_address place = { 0 };
	tcp_address_parse(address, port, &place);
	AUTO_CLOSE int fd = stream_socket(place.any.sa_family);
	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) < 0 ||
	    bind(fd, &place.any, tcp_address_size(&place)) < 0 || listen(fd, LEGACY_BACKLOG) < 0)
		return -1;
	return fd_take(&fd);
}

int legacy_connect_local(const char *name)
{
	struct sockaddr_un address;
	socklen_t size = abstract_address(name, &address);
	AUTO_CLOSE int fd = stream_socket(AF_UNIX);
	return fd < 0 || connect(fd, (struct sockaddr *)&address, size) < 0 ? -1 : fd_take(&fd);
}

static void copy_address(const union tcp_address *address, void *out)
{
	if (address->any.sa_family == AF_INET)
		memcpy(out, &address->v4.sin_addr, sizeof(address->v4.sin_addr));
	else
		memcpy(out, &address->v6.sin6_addr, sizeof(address->v6.sin6_addr));
}

/** Asks the kernel about the socket at the client's end. See sock_diag(7). */
static void look_up_client(const union tcp_address *client, const union tcp_address *server,
			   struct legacy_owner *owner)
{
	struct {
		struct nlmsghdr header;
		struct inet_diag_req_v2 body;
	} request = {
		.header = { .nlmsg_len = sizeof(request),
			    .nlmsg_type = SOCK_DIAG_BY_FAMILY,
			    .nlmsg_flags = NLM_F_REQUEST },
		.body = { .sdiag_family = (uint8_t)client->any.sa_family,
			  .sdiag_protocol = IPPROTO_TCP,
			  .idiag_states = UINT32_MAX,
			  .id = { .idiag_sport = htons(tcp_address_port(client)),
				  .idiag_dport = htons(tcp_address_port(server)),
				  .idiag_cookie = { INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE } } },
	};
	copy_address(client, request.body.id.idiag_src);
	copy_address(server, request.body.id.idiag_dst);
	struct {
		struct nlmsghdr header;
		struct inet_diag_msg body;
	} answer;
	AUTO_CLOSE int fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
	if (fd < 0 || send(fd, &request, sizeof(request), 0) < 0 ||
	    recv(fd, &answer, sizeof(answer), MSG_DONTWAIT) != sizeof(answer) ||
	    answer.header.nlmsg_type != SOCK_DIAG_BY_FAMILY)
		return;
	// A closed socket has no owner, and if it is gone, a listener on its port answers instead.
	if (!answer.body.idiag_inode || answer.body.id.idiag_dport != request.body.id.idiag_dport)
		return;
	owner->uid = answer.body.idiag_uid;
	owner->inode = answer.body.idiag_inode;
}

struct legacy_owner legacy_socket_owner(int fd)
{
	struct legacy_owner owner = { .uid = LEGACY_UNKNOWN_USER };
	union tcp_address server = { 0 }, client = { 0 };
	struct ucred peer;
	if (getsockname(fd, &server.any, &(socklen_t){ sizeof(server) }) < 0)
		return owner;
	owner.is_tcp = server.any.sa_family != AF_UNIX;
	if (owner.is_tcp) {
		if (getpeername(fd, &client.any, &(socklen_t){ sizeof(client) }) == 0)
			look_up_client(&client, &server, &owner);
	} else if (!getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof(peer) })) {
		owner.pid = peer.pid;
		owner.uid = peer.uid;
	}
	return owner;
}

static bool holds(pid_t pid, const char *wanted, size_t *credit)
{
	char text[64];
	snprintf(text, sizeof(text), "/proc/%d/fd", pid);
	DIR *folder = opendir(text);
	if (!folder)
		return false;
	bool found = false;
	for (const struct dirent *entry; !found && *credit && (entry = readdir(folder));
	     --*credit) {
		ssize_t size = readlinkat(dirfd(folder), entry->d_name, text, sizeof(text));
		found = size > 0 &&
			bytes_equal(bytes_make(text, (size_t)size), bytes_from_string(wanted));
	}
	closedir(folder);
	return found;
}

pid_t legacy_find_holder(const struct legacy_owner *owner, pid_t guess)
{
	char wanted[32];
	snprintf(wanted, sizeof(wanted), "socket:[%u]", owner->inode);
	size_t credit = MAX_DESCRIPTORS;
	if (guess > 0 && proc_process_of(guess) == guess && holds(guess, wanted, &credit))
		return guess;
	AUTO(vector_deinit) pid_list pids = { 0 };
	if (!proc_list_processes(&pids))
		return 0;
	for (size_t i = pids.count; credit && i-- > 0;) { // It is most likely a new one.
		if (legacy_user_of(pids.items[i]) == owner->uid &&
		    holds(pids.items[i], wanted, &credit))
			return pids.items[i];
	}
	return 0;
}

uid_t legacy_user_of(pid_t pid)
{
	char path[32];
	struct stat status;
	snprintf(path, sizeof(path), "/proc/%d", pid);
	return stat(path, &status) == 0 ? status.st_uid : LEGACY_UNKNOWN_USER;
}
