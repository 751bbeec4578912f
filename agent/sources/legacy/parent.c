#include "agent/sources/legacy/parent.h"

#include <stdatomic.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include "agent/sources/legacy/porch.h"
#include "protocol/base/clock.h"

/** How often to try for the name while its holder will not keep a connection. */
#define RETRY_NS NS_PER_S

struct legacy_parent {
	struct porch porch;
	bool has_tcp;
	atomic_int *has_name; // in memory that forked captures share
	struct watch bell;    // an eventfd, which they share too

	struct watch holder; // a connection to whoever has the name: its end tells us of theirs
	struct watch retry;  // a timer
	uint64_t next_connect_ns;
};

static void program_left(struct watch *watch, uint32_t events)
{
	(void)events;
	porch_remove(CONTAINER_OF(watch, struct guest, watch));
}

static bool admit_program(struct guest *guest)
{
	// Bytes that it never reads would pile up in the kernel. This is raised to the least size.
	setsockopt(guest->watch.fd, SOL_SOCKET, SO_SNDBUF, &(int){ 1 }, sizeof(int));
	guest->watch.ready = program_left;
	AUTO_DESTROY(error)
	struct error *error = loop_watch(guest->porch->loop, &guest->watch, EPOLLRDHUP);
	return !error;
}

static const struct porch_type programs = { .guest_size = sizeof(struct guest),
					    .descriptor_share = 4,
					    .admit = admit_program };

static void bell_rang(struct watch *watch, uint32_t events)
{
	(void)events;
	struct legacy_parent *parent = CONTAINER_OF(watch, struct legacy_parent, bell);
	eventfd_t count;
	if (eventfd_read(watch->fd, &count) < 0)
		return;
	// Those in the queue may have missed the data socket too. Later ones cannot.
	porch_catch_up(&parent->porch);
	vector_for_each(guest, &parent->porch.guests)
		send((*guest)->watch.fd, "", 1, MSG_DONTWAIT | MSG_NOSIGNAL);
}

static bool watch_holder(struct legacy_parent *parent)
{
	uint64_t now_ns = clock_now_ns();
	if (now_ns < parent->next_connect_ns)
		return false;
	parent->next_connect_ns = now_ns + RETRY_NS / 2;
	parent->holder.fd = legacy_connect_local(LEGACY_PARENT_NAME);
	if (parent->holder.fd < 0)
		return false;
	AUTO_DESTROY(error)
	struct error *error = loop_watch(parent->porch.loop, &parent->holder, EPOLLRDHUP);
	return !error;
}

static void seek_name(struct legacy_parent *parent)
{
	watch_close(parent->porch.loop, &parent->holder);
	bool has_name = porch_open_local(&parent->porch, LEGACY_PARENT_NAME);
	atomic_store(parent->has_name, has_name);
	timer_set(&parent->retry, has_name || watch_holder(parent) ? 0 : RETRY_NS);
}

static void holder_left(struct watch *watch, uint32_t events)
{
	(void)events;
	seek_name(CONTAINER_OF(watch, struct legacy_parent, holder));
}

static void retry_is_due(struct watch *watch, uint32_t events)
{
	(void)events;
	seek_name(CONTAINER_OF(watch, struct legacy_parent, retry));
}

static struct error *open_shared_parts(struct legacy_parent *parent)
{
	void *page = mmap(NULL, sizeof(*parent->has_name), PROT_READ | PROT_WRITE,
			  MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (page == MAP_FAILED)
		return error_no_memory();
	parent->has_name = page;
	parent->bell.fd = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
	if (parent->bell.fd < 0)
		return error_from_errno(errno, "cannot make an eventfd");
	return loop_watch(parent->porch.loop, &parent->bell, EPOLLIN);
}

DEFINE_AUTO_DESTROY(legacy_parent)

struct error *legacy_parent_create(struct loop *loop, enum legacy_mode mode,
				   struct legacy_parent **out)
{
	if (mode == LEGACY_OFF)
		return NULL;
	AUTO_DESTROY(legacy_parent) struct legacy_parent *parent = malloc(sizeof(*parent));
	if (!parent)
		return error_no_memory();
	*parent = (struct legacy_parent){ .has_tcp = mode == LEGACY_WITH_TCP,
					  .bell = { .fd = -1, .ready = bell_rang },
					  .holder = { .fd = -1, .ready = holder_left },
					  .retry = { .fd = -1, .ready = retry_is_due } };
	TRY(porch_init(&parent->porch, &programs, loop));
	TRY(timer_open(loop, &parent->retry));
	TRY(open_shared_parts(parent));
	struct error *error =
		parent->has_tcp ? porch_open_tcp(&parent->porch, LEGACY_PARENT_PORT) : NULL;
	if (error)
		return error_advise(error, "stop the program that has it, or do without TCP with "
					   "--legacy-annotations yes");
	seek_name(parent);
	*out = TAKE(parent);
	return NULL;
}

void legacy_parent_let_go(struct legacy_parent *parent)
{
	if (!parent)
		return;
	struct loop *loop = parent->porch.loop;
	loop_forget(loop, &parent->bell);
	watch_close(loop, &parent->holder);
	watch_close(loop, &parent->retry);
	porch_deinit(&parent->porch);
}

void legacy_parent_destroy(struct legacy_parent *parent)
{
	if (!parent)
		return;
	legacy_parent_let_go(parent);
	fd_close(&parent->bell.fd);
	if (parent->has_name)
		munmap((void *)parent->has_name, sizeof(*parent->has_name));
	free(parent);
}

bool legacy_parent_is_second(const struct legacy_parent *parent)
{
	return parent && !atomic_load(parent->has_name);
}

bool legacy_parent_has_tcp(const struct legacy_parent *parent)
{
	return parent->has_tcp;
}

void legacy_parent_wake_programs(const struct legacy_parent *parent)
{
	eventfd_write(parent->bell.fd, 1);
}
