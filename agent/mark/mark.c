#include "agent/mark/mark.h"

#include <poll.h>
#include <stdio.h>

#include "annotate/gharial_search.h"
#include "protocol/base/clock.h"
#include "protocol/base/console.h"

#define MAX_CAPTURES 64

/** For all captures together. One that is slower still gets the marker, without our name. */
#define PATIENCE_NS (500 * NS_PER_MS)
#define RETRY_US 2000

struct mark {
	const char *text;
	uint64_t time_ns;
	size_t count;
	struct pollfd connections[MAX_CAPTURES];
	struct stat sockets[MAX_CAPTURES]; // several paths may lead to one
};

static bool is_new(struct mark *mark, const char *address)
{
	struct stat *file = &mark->sockets[mark->count];
	*file = (struct stat){ 0 };
	if (address[0] == '@')
		return true;
	if (stat(address, file) < 0)
		return false;
	for (const struct stat *known = mark->sockets; known < file; known++) {
		if (known->st_dev == file->st_dev && known->st_ino == file->st_ino)
			return false;
	}
	return true;
}

/** Gives -1 with errno if it fails. */
static int connect_patiently(const struct mark *mark, const char *address)
{
	struct outlet outlet = { 0 };
	snprintf(outlet.address, sizeof(outlet.address), "%s", address);
	int fd;
	while ((fd = outlet_connect(&outlet)) < 0 && errno == EAGAIN &&
	       clock_now_ns() < mark->time_ns + PATIENCE_NS)
		usleep(RETRY_US);
	return fd;
}

static bool send_offer(const struct mark *mark, int fd, uint64_t token)
{
	struct gharial_offer offer = { .magic = GHARIAL_OFFER_MAGIC,
				       .version = GHARIAL_ABI_VERSION,
				       .kind = GHARIAL_OFFER_MARK,
				       .token = token,
				       .own_pid = (uint32_t)getpid(),
				       .own_parent_pid = (uint32_t)getppid() };
	struct iovec parts[] = { { &offer, sizeof(offer) },
				 { (void *)&mark->time_ns, sizeof(mark->time_ns) },
				 { (void *)mark->text, strlen(mark->text) } };
	struct msghdr message = { .msg_iov = parts, .msg_iovlen = ARRAY_SIZE(parts) };
	return sendmsg(fd, &message, MSG_NOSIGNAL) >= 0;
}

static void capture_found(void *context, const char *address, uint64_t token)
{
	struct mark *mark = context;
	if (mark->count == MAX_CAPTURES) {
		console_say("warning: the capture at %s is not marked: there are too many",
			    address);
		return;
	}
	if (!is_new(mark, address))
		return;
	AUTO_CLOSE int fd = connect_patiently(mark, address);
	if (fd >= 0 && send_offer(mark, fd, token))
		mark->connections[mark->count++] = (struct pollfd){ fd_take(&fd), POLLIN, 0 };
	else if (failure_may_pass(errno)) // Any other failure means that the capture has ended.
		console_say("warning: the capture at %s is not marked: %s", address,
			    strerror(errno));
}

/** A capture closes the connection once it has looked us up. */
static void await_captures(struct mark *mark)
{
	for (size_t i = 0; i < mark->count; i++) {
		poll(&mark->connections[i], 1, clock_timeout_ms(mark->time_ns + PATIENCE_NS));
		close(mark->connections[i].fd);
	}
}

struct error *mark_set(const char *text)
{
	if (strlen(text) > GHARIAL_TEXT_MAX_SIZE)
		return error_create(ERROR_USAGE, "--mark takes at most %u bytes of text, not %zu",
				    GHARIAL_TEXT_MAX_SIZE, strlen(text));
	struct mark mark = { .text = text, .time_ns = clock_now_ns() };
	struct search_hints hints = { 0 };
	search_read_hints(&hints);
	if (hints.launcher.text[0])
		capture_found(&mark, hints.launcher.text, hints.token);
	hints.launcher = (struct address){ "" }; // With one, the search skips others' launches.
	bool is_complete = search_run(&(struct search){ &hints, capture_found, &mark });
	struct error *error =
		is_complete ? NULL : error_from_errno(errno, "cannot look for captures");
	await_captures(&mark);
	return error;
}
