/*
 * hostile ATTACK UID: a child becomes that user and attacks the capture through the ABI. Once it is
 * under way, the parent behaves well: four new threads set numbered markers while they spend CPU.
 */
#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

#include "gharial_abi.h"
#include "streamline_annotate.h"

#define DATA_OFFSET 4096
#define DATA_SIZE (1u << 20)
#define THREADS 4
#define MARKERS 500
#define ALL_SEALS (F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_WRITE)

static int ready[2];
static struct gharial_ring *ring;
static int ring_fd;

static int dial(void)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	const char *variable = getenv(GHARIAL_VARIABLE);
	if (!variable)
		abort();
	strncpy(address.sun_path, variable + GHARIAL_TOKEN_DIGITS + 1,
		sizeof(address.sun_path) - 1);
	int fd = socket(AF_UNIX, SOCK_SEQPACKET, 0);
	if (connect(fd, (struct sockaddr *)&address, sizeof(address)) == 0)
		return fd;
	close(fd);
	return -1;
}

/** Returns once the daemon has dealt with every earlier connection. */
static void await_daemon(void)
{
	int fd = dial();
	shutdown(fd, SHUT_WR);
	while (read(fd, &(char){ 0 }, 1) > 0)
		;
	close(fd);
}

static void offer(uint16_t kind, uint64_t parcel, int fd, size_t copies)
{
	struct gharial_offer offer = {
		GHARIAL_OFFER_MAGIC, GHARIAL_ABI_VERSION, kind, 0,     (uint32_t)getpid(),
		DATA_OFFSET,	     DATA_SIZE,		  0,	parcel
	};
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(253 * sizeof(int))] = { 0 };
	struct msghdr message = { .msg_iov = &(struct iovec){ &offer, sizeof(offer) },
				  .msg_iovlen = 1,
				  .msg_control = control,
				  .msg_controllen = CMSG_SPACE(copies * sizeof(int)) };
	struct cmsghdr *rights = (struct cmsghdr *)control;
	*rights = (struct cmsghdr){ .cmsg_len = CMSG_LEN(copies * sizeof(int)),
				    .cmsg_level = SOL_SOCKET,
				    .cmsg_type = SCM_RIGHTS };
	for (size_t i = 0; i < copies; i++)
		memcpy(CMSG_DATA(rights) + i * sizeof(fd), &fd, sizeof(fd));
	int connection = dial();
	sendmsg(connection, &message, MSG_NOSIGNAL);
	close(connection);
}

static int make_memory(off_t size, bool is_filled, int seals)
{
	int fd = memfd_create("hostile", MFD_ALLOW_SEALING);
	if (ftruncate(fd, size) || (is_filled && fallocate(fd, 0, 0, size)) ||
	    fcntl(fd, F_ADD_SEALS, seals))
		abort();
	return fd;
}

/** Waits for room, unless the daemon has given the ring up. */
static void put_at(uint64_t time, uint16_t kind, const void *payload, uint32_t size)
{
	static char bytes[GHARIAL_RECORD_MAX_SIZE];
	struct gharial_record header = { (uint32_t)sizeof(header) + size, kind, 0, time };
	uint32_t span = gharial_record_span(header.size), offset = ring->head % DATA_SIZE;
	while (ring->head + span - __atomic_load_n(&ring->tail, __ATOMIC_ACQUIRE) > DATA_SIZE) {
		if (__atomic_load_n(&ring->closed, __ATOMIC_RELAXED))
			return;
		await_daemon();
	}
	memcpy(bytes, &header, sizeof(header));
	memcpy(bytes + sizeof(header), payload, size);
	uint32_t first = span < DATA_SIZE - offset ? span : DATA_SIZE - offset;
	memcpy((char *)ring + DATA_OFFSET + offset, bytes, first);
	memcpy((char *)ring + DATA_OFFSET, bytes + first, span - first);
	__atomic_store_n(&ring->head, ring->head + span, __ATOMIC_RELEASE);
}

#define PUT(kind, ...) put_at(gator_get_time(), kind, &(__VA_ARGS__), sizeof(__VA_ARGS__))

static void open_ring(int seals)
{
	ring_fd = make_memory(DATA_OFFSET + DATA_SIZE, false, seals);
	ring = mmap(NULL, DATA_OFFSET + DATA_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, ring_fd, 0);
	flock(ring_fd, LOCK_EX);
	PUT(GHARIAL_RECORD_THREAD, (struct gharial_thread){ (uint32_t)getpid(), "hostile" });
	offer(GHARIAL_OFFER_RING, 0, ring_fd, 1);
}

static void let_parent_go(void)
{
	close(ready[1]);
}

static void scribble(void)
{
	open_ring(0);
	if (ftruncate(ring_fd, 0))
		abort();
	open_ring(F_SEAL_SHRINK);
	put_at(UINT64_MAX / 2, GHARIAL_RECORD_MARKER, "\0\0\0\0late", 8);
	open_ring(F_SEAL_SHRINK);
	ring->dropped[0].high = UINT32_MAX;
	open_ring(F_SEAL_SHRINK);
	await_daemon();
	let_parent_go();
	for (;;)
		((volatile long *)ring)[random() % 1024] = random();
}

static void impersonate(void)
{
	open_ring(F_SEAL_SHRINK);
	for (uint32_t i = 0;; i++) {
		uint32_t tid = (uint32_t)getppid() + (i % 2 ? i : i / 2 % 16);
		PUT(GHARIAL_RECORD_THREAD, (struct gharial_thread){ tid, "impostor" });
		PUT(GHARIAL_RECORD_MARKER, (struct gharial_marker){ 0 });
		if (i == 100) {
			await_daemon();
			let_parent_go();
		}
	}
}

static void send_bad_parcels(void)
{
	int ends[2], sockets[2];
	if (pipe(ends) || socketpair(AF_UNIX, SOCK_STREAM, 0, sockets))
		abort();
	const int parcels[] = { ends[0],
				sockets[0],
				open("/proc/self/exe", O_RDONLY),
				make_memory(4096, true, 0),
				make_memory(4096, false, ALL_SEALS),
				make_memory((off_t)1 << 40, false, ALL_SEALS),
				make_memory(4096, true, ALL_SEALS) };
	open_ring(F_SEAL_SHRINK);
	for (uint64_t i = 1; i <= 8; i++) { // The seventh comes 253 times, and the eighth never.
		if (i <= 7)
			offer(GHARIAL_OFFER_PARCEL, i, parcels[i - 1], i == 7 ? 253 : 1);
		PUT(GHARIAL_RECORD_VISUAL, (struct gharial_visual){ i, 4096, 0 });
	}
	for (uint64_t i = 100; i < 700; i++)
		offer(GHARIAL_OFFER_PARCEL, i, parcels[6], 1);
}

/** Each replaces the one before, so the daemon has the last reference to a socket that lingers. */
static void linger(void)
{
	static char filler[1 << 16];
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	int listener = socket(AF_INET, SOCK_STREAM, 0);
	setsockopt(listener, SOL_SOCKET, SO_RCVBUF, &(int){ 1 }, sizeof(int));
	if (bind(listener, (struct sockaddr *)&address, sizeof(address)) || listen(listener, 64) ||
	    getsockname(listener, (struct sockaddr *)&address, &(socklen_t){ sizeof(address) }))
		abort();
	for (int i = 0; i < 8; i++) {
		int fd = socket(AF_INET, SOCK_STREAM, 0);
		if (connect(fd, (struct sockaddr *)&address, sizeof(address)))
			abort();
		while (send(fd, filler, sizeof(filler), MSG_DONTWAIT) > 0)
			;
		setsockopt(fd, SOL_SOCKET, SO_LINGER, &(struct linger){ 1, 1000 },
			   sizeof(struct linger));
		offer(GHARIAL_OFFER_PARCEL, 1, fd, 1);
		close(fd);
	}
}

static void flood_with_definitions(void)
{
	open_ring(F_SEAL_SHRINK);
	for (uint32_t i = 0;; i++) {
		struct {
			struct gharial_label label;
			char name[500];
		} track = { { GHARIAL_LABEL_TRACK, 1, i, i - 1 }, "track" };
		PUT(GHARIAL_RECORD_LABEL, track);
		PUT(GHARIAL_RECORD_VALUE, (struct gharial_value){ .counter = i, .own_tid = i });
		if (i == 10000)
			let_parent_go();
	}
}

static void hoard_rings(void)
{
	for (int process = 0; process < 6; process++) {
		if (fork() == 0) {
			prctl(PR_SET_PDEATHSIG, SIGKILL);
			open_ring(F_SEAL_SHRINK);
			for (int i = 0; i < 1100; i++)
				offer(GHARIAL_OFFER_RING, 0, ring_fd, 1);
			return;
		}
	}
}

static void flood_with_connections(void)
{
	for (int i = 0; i < 3 && fork(); i++)
		;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	for (int fd; (fd = dial()) >= 0;)
		close(fd);
}

static void *behave(void *name)
{
	for (int i = 0; i < MARKERS; i++) {
		char text[32];
		snprintf(text, sizeof(text), "%s %d", (const char *)name, i);
		ANNOTATE_MARKER_STR(text);
		for (volatile int k = 0; k < 20000; k++)
			;
	}
	return NULL;
}

static void attack(const char *name)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} attacks[] = { { "scribble", scribble },
			{ "impersonate", impersonate },
			{ "parcels", send_bad_parcels },
			{ "linger", linger },
			{ "definitions", flood_with_definitions },
			{ "rings", hoard_rings },
			{ "connections", flood_with_connections } };
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	for (size_t i = 0; i < sizeof(attacks) / sizeof(*attacks); i++) {
		if (!strcmp(attacks[i].name, name))
			attacks[i].run();
	}
	let_parent_go();
	pause();
}

int main(int argc, char **argv)
{
	if (argc != 3 || pipe(ready))
		return 2;
	if (fork() == 0) {
		if (setuid((uid_t)strtoul(argv[2], NULL, 10)) == 0)
			attack(argv[1]);
		return 1;
	}
	close(ready[1]);
	if (read(ready[0], &(char){ 0 }, 1) != 0)
		return 1;
	await_daemon();

	ANNOTATE_SETUP;
	static char names[THREADS][2] = { "a", "b", "c", "d" };
	pthread_t threads[THREADS];
	for (int i = 0; i < THREADS; i++)
		pthread_create(&threads[i], NULL, behave, names[i]);
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	await_daemon();
	printf("honest %d\n", getpid());
	return 0;
}
