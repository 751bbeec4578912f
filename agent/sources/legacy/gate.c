#include "agent/sources/legacy/gate.h"

#include <sys/resource.h>
#include <sys/socket.h>

#include "protocol/base/clock.h"
#include "protocol/base/map.h"

#define MAX_GUESTS 1024
#define ACCEPTS_PER_WINDOW 64
#define WINDOW_NS (10 * NS_PER_MS)
/** How long to stop accepting when the system is out of descriptors or memory. */
#define SHORTAGE_NS (200 * NS_PER_MS)

static size_t capacity(const struct gate *gate)
{
	struct rlimit limit;
	if (getrlimit(RLIMIT_NOFILE, &limit) < 0)
		return MAX_GUESTS;
	return (size_t)MIN(limit.rlim_cur / gate->type->descriptor_share, MAX_GUESTS);
}

static uint64_t user_key(const struct guest *guest)
{
	return (uint64_t)guest->owner.uid << 32 | UINT32_MAX;
}

static uint64_t process_key(const struct guest *guest)
{
	return (uint64_t)guest->owner.uid << 32 | (uint32_t)guest->owner.pid;
}

static bool tally(struct map *counts, uint64_t key)
{
	return map_put(counts, key, map_get(counts, key) + 1);
}

/** The newest guest of the greediest process of the greediest user. */
static struct guest *choose_victim(const struct gate *gate)
{
	struct guest *victim = gate->guests.items[gate->guests.count - 1];
	AUTO(map_deinit) struct map counts = { 0 };
	vector_for_each(guest, &gate->guests) {
		if (!tally(&counts, user_key(*guest)) || !tally(&counts, process_key(*guest)))
			return victim;
	}
	uint64_t most = 0;
	vector_for_each(guest, &gate->guests) {
		uint64_t greed = map_get(&counts, user_key(*guest)) << 32 |
				 map_get(&counts, process_key(*guest));
		if (greed >= most) {
			most = greed;
			victim = *guest;
		}
	}
	return victim;
}

void gate_remove(struct guest *guest)
{
	struct gate *gate = guest->gate;
	size_t place = gate->guests.count - 1;
	while (gate->guests.items[place] != guest)
		place--;
	memmove(&gate->guests.items[place], &gate->guests.items[place + 1],
		(--gate->guests.count - place) * sizeof(struct guest *));
	watch_close(gate->loop, &guest->watch);
	free(guest);
}

static void admit(struct gate *gate, int fd)
{
	struct guest *guest = calloc(1, gate->type->guest_size);
	if (!guest || !vector_append(&gate->guests, guest)) {
		free(guest);
		close(fd);
		return;
	}
	*guest = (struct guest){ .watch.fd = fd, .gate = gate, .owner = legacy_socket_owner(fd) };
	if (!gate->type->admit(guest)) {
		gate_remove(guest);
	} else if (gate->guests.count > capacity(gate)) {
		struct guest *victim = choose_victim(gate);
		if (gate->type->evict)
			gate->type->evict(victim);
		gate_remove(victim);
	}
}

static void pause_door(struct door *door, uint64_t delay_ns)
{
	loop_forget(door->gate->loop, &door->watch);
	timer_set(&door->gate->pause, delay_ns);
}

static void resume_doors(struct watch *watch, uint32_t events)
{
	(void)events;
	struct gate *gate = CONTAINER_OF(watch, struct gate, pause);
	timer_set(watch, 0);
	for (enum door_kind kind = 0; kind < DOOR_COUNT; kind++) {
		if (gate_is_open(gate, kind) && !watch_input(gate->loop, &gate->doors[kind].watch))
			timer_set(watch, SHORTAGE_NS);
	}
}

/** False if there is nobody to accept just now. */
static bool accept_one(struct door *door)
{
	int fd = accept4(door->watch.fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
	if (fd >= 0)
		admit(door->gate, fd);
	else if (errno != EAGAIN && errno != ECONNABORTED)
		pause_door(door, SHORTAGE_NS);
	return fd >= 0;
}

static void door_ready(struct watch *watch, uint32_t events)
{
	(void)events;
	struct door *door = CONTAINER_OF(watch, struct door, watch);
	uint64_t now_ns = clock_now_ns();
	if (now_ns >= door->window_end_ns) {
		door->window_end_ns = now_ns + WINDOW_NS;
		door->accepted = 0;
	}
	while (door->accepted < ACCEPTS_PER_WINDOW && accept_one(door))
		door->accepted++;
	if (door->accepted == ACCEPTS_PER_WINDOW)
		pause_door(door, WINDOW_NS);
}

struct error *gate_init(struct gate *gate, const struct gate_type *type, struct loop *loop)
{
	*gate = (struct gate){ .type = type, .loop = loop, .pause.ready = resume_doors };
	for (size_t i = 0; i < DOOR_COUNT; i++)
		gate->doors[i] =
			(struct door){ .watch = { .fd = -1, .ready = door_ready }, .gate = gate };
	return timer_open(loop, &gate->pause);
}

void gate_deinit(struct gate *gate)
{
	// The doors go first, so that whoever sees a connection end finds the name free.
	for (enum door_kind kind = 0; kind < DOOR_COUNT; kind++)
		gate_shut(gate, kind);
	while (gate->guests.count)
		gate_remove(gate->guests.items[gate->guests.count - 1]);
	vector_deinit(&gate->guests);
	watch_close(gate->loop, &gate->pause);
}

/** Takes @p fd, which may be -1. */
static bool open_door(struct gate *gate, enum door_kind kind, int fd)
{
	gate->doors[kind].watch.fd = fd;
	if (fd >= 0 && !watch_input(gate->loop, &gate->doors[kind].watch))
		timer_set(&gate->pause, SHORTAGE_NS);
	return fd >= 0;
}

bool gate_open_local(struct gate *gate, const char *name)
{
	return open_door(gate, DOOR_LOCAL, legacy_listen_local(name));
}

struct error *gate_open_tcp(struct gate *gate, uint16_t port)
{
	if (!open_door(gate, DOOR_IPV4, legacy_listen_tcp("127.0.0.1", port)))
		return error_from_errno(errno, "cannot listen for annotations on port %u", port);
	open_door(gate, DOOR_IPV6, legacy_listen_tcp("::1", port));
	return NULL;
}

void gate_catch_up(struct gate *gate)
{
	for (enum door_kind kind = 0; kind < DOOR_COUNT; kind++) {
		// The kernel queues one more than the backlog.
		for (size_t i = 0; gate_is_open(gate, kind) && i <= LEGACY_BACKLOG; i++) {
			if (!accept_one(&gate->doors[kind]))
				break;
		}
	}
}

void gate_shut(struct gate *gate, enum door_kind kind)
{
	watch_close(gate->loop, &gate->doors[kind].watch);
}
