#include "tests/unit/unit.h"

#include <poll.h>
#include <sys/socket.h>

#include "protocol/link/hello.h"

static const struct key key = { { 1 } }, other_key = { { 2 } };

struct pair {
	struct link *host;
	struct link *board;
};

static void pair_deinit(struct pair *pair)
{
	link_destroy(pair->host);
	link_destroy(pair->board);
}

/** With TLS unless @p host_key is NULL. The sockets hold little, so that writes come up short. */
static struct pair pair_make(const struct key *host_key)
{
	int ends[2], small = 4096;
	assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
	setsockopt(ends[1], SOL_SOCKET, SO_SNDBUF, &small, sizeof(small));
	struct pair pair = { 0 };
	assert_ok(host_key ? link_create_tls(ends[0], TLS_CLIENT, host_key, &pair.host)
			   : link_create_plain(ends[0], &pair.host));
	assert_ok(host_key ? link_create_tls(ends[1], TLS_SERVER, &key, &pair.board)
			   : link_create_plain(ends[1], &pair.board));
	return pair;
}

/** More turns than a handshake and a few small frames need. */
static void pair_settle(struct pair *pair)
{
	for (int i = 0; i < 8; i++) {
		link_exchange(pair->host);
		link_exchange(pair->board);
	}
}

static void assert_failed_with(const struct link *link, enum error_code code)
{
	AUTO_DESTROY(error) struct error *error = link_check(link);
	assert_int_equal(error ? (int)error->code : -1, code);
}

/** Frames are queued while earlier ones are half sent, and have sizes all around a TLS record's. */
static void carry_frames(const struct key *host_key)
{
	static uint8_t noise[128 * KIB];
	uint32_t seed = 1;
	for (size_t i = 0; i < sizeof(noise); i++) {
		seed = seed * 1664525 + 1013904223;
		noise[i] = i < sizeof(noise) / 2 ? (uint8_t)(seed >> 24) : 0;
	}
	AUTO(pair_deinit) struct pair pair = pair_make(host_key);
	const uint64_t count = 300, stride = 7919;
	for (uint64_t sent = 0, received = 0; received < count;) {
		if (sent < count) {
			link_send_numbered(pair.board, sent % 2 ? FRAME_OUTPUT : FRAME_FILE_CHUNK,
					   sent,
					   bytes_make(noise, sent * sent * stride % sizeof(noise)));
			sent++;
		}
		link_exchange(pair.board);
		if (sent % 3 == 0)
			link_exchange(pair.host);
		for (struct frame frame; link_next(pair.host, &frame); received++) {
			uint64_t number = 0;
			struct bytes bytes = { 0 };
			assert_ok(link_read_numbered(pair.host, &frame, &number, &bytes));
			assert_int_equal(number, received);
			assert_true(bytes_equal(bytes, bytes_make(noise, number * number * stride %
										 sizeof(noise))));
		}
		assert_ok(link_check(pair.host));
		assert_ok(link_check(pair.board));
	}
	assert_int_equal(link_events(pair.board), POLLIN);
}

static void carries_frames_over_tls(void **state)
{
	(void)state;
	carry_frames(&key);
}

static void carries_frames_over_a_plain_socket(void **state)
{
	(void)state;
	carry_frames(NULL);
}

static void nothing_passes_with_a_wrong_key(void **state)
{
	(void)state;
	AUTO(pair_deinit) struct pair pair = pair_make(&other_key);
	link_send_numbered(pair.board, FRAME_OUTPUT, 1, bytes_from_string("secret"));
	pair_settle(&pair);
	assert_failed_with(pair.host, ERROR_WRONG_KEY);
	assert_failed_with(pair.board, ERROR_WRONG_KEY);
	assert_false(link_is_trusted(pair.host) || link_is_trusted(pair.board));
	struct frame frame;
	assert_false(link_next(pair.host, &frame));
}

static void last_words_outlive_a_failed_write(void **state)
{
	(void)state;
	AUTO(pair_deinit) struct pair pair = pair_make(&key);
	pair_settle(&pair);
	link_send_properties(pair.board, FRAME_ERROR, &(struct properties){ 0 });
	link_shut_down(pair.board);
	link_destroy(TAKE(pair.board));

	link_send_properties(pair.host, FRAME_STOP, &(struct properties){ 0 });
	link_exchange(pair.host);
	struct frame frame;
	assert_true(link_next(pair.host, &frame));
	assert_int_equal(frame.type, FRAME_ERROR);
	assert_failed_with(pair.host, ERROR_CLOSED);
}

static void garbage_fails_the_link(void **state)
{
	(void)state;
	AUTO(pair_deinit) struct pair pair = pair_make(&key);
	link_send(pair.board, bytes_from_string("no frame"));
	pair_settle(&pair);
	struct frame frame;
	assert_false(link_next(pair.host, &frame));
	assert_failed_with(pair.host, ERROR_MALFORMED);
}

static struct error *hear_hello(const struct properties *said, struct properties *heard)
{
	AUTO(pair_deinit) struct pair pair = pair_make(NULL);
	link_send_properties(pair.board, FRAME_HELLO, said);
	pair_settle(&pair);
	struct frame frame;
	assert_true(link_next(pair.host, &frame));
	properties_deinit(heard);
	return hello_read(pair.host, &frame, ROLE_BOARD, heard);
}

static void hello_negotiates(void **state)
{
	(void)state;
	AUTO(properties_deinit) struct properties heard = { 0 };
	AUTO(properties_deinit) struct properties board;
	hello_init(&board, ROLE_BOARD, "pi");
	properties_add(&board, "capability", "from-the-future");
	properties_add(&board, "capability", CAPABILITY_FILES);
	properties_add(&board, "colour", "green");
	assert_ok(hear_hello(&board, &heard));
	assert_true(hello_offers(&heard, CAPABILITY_FILES));
	assert_false(hello_offers(&heard, CAPABILITY_COMMAND));
	properties_add(&board, "!shape", "round");
	assert_fails(hear_hello(&board, &heard), "newer version");

	AUTO(properties_deinit) struct properties host;
	hello_init(&host, ROLE_HOST, "me@desk");
	assert_fails(hear_hello(&host, &heard), "not a board");

	AUTO(properties_deinit) struct properties newer = { 0 };
	properties_add(&newer, "role", ROLE_BOARD);
	properties_add(&newer, "protocol", "2");
	assert_fails(hear_hello(&newer, &heard), "upgrade the older one");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(carries_frames_over_tls),
		cmocka_unit_test(carries_frames_over_a_plain_socket),
		cmocka_unit_test(nothing_passes_with_a_wrong_key),
		cmocka_unit_test(last_words_outlive_a_failed_write),
		cmocka_unit_test(garbage_fails_the_link),
		cmocka_unit_test(hello_negotiates),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
