/* The library's outlets against the daemon's socket, in one process. */
#include "tests/unit/unit.h"

#include <stdio.h>

#include "agent/sources/annotate/endpoint.h"
#include "agent/sources/annotate/inbox.h"
#include "agent/sources/annotate/ring_reader.h"
#include "agent/sources/annotate/thread_ids.h"
#include "annotate/gharial_outlet.h"

#define SIZE GHARIAL_RING_MIN_SIZE
#define TOKEN UINT64_C(0x0123456789abcdef)

struct scene {
	struct endpoint endpoint;
	struct inbox inbox;
	struct outlet outlet;

	int deliveries;
	struct delivery latest;
	uint64_t drops; // in the latest ring
};

static bool note_delivery(struct inbox *inbox, struct delivery *delivery)
{
	struct scene *scene = CONTAINER_OF(inbox, struct scene, inbox);
	struct ring_reader reader;
	scene->deliveries++;
	scene->latest = *delivery;
	if (ring_reader_init(&reader, delivery->fd, &delivery->offer)) {
		scene->drops = ring_reader_take_drops(&reader, GHARIAL_DROP_FULL);
		shared_memory_deinit(&reader.memory);
	}
	return true;
}

/** False if it was crowded. */
static bool empty_inbox(struct scene *scene)
{
	bool was_crowded = false;
	for (enum inbox_state state; (state = inbox_take(&scene->inbox)) != INBOX_EMPTY;)
		was_crowded |= state == INBOX_CROWDED;
	return !was_crowded;
}

static int set_up(void **state)
{
	static struct scene scene;
	scene = (struct scene){ .outlet.token = TOKEN };
	char name[32]; // Programs pass over it, so those of other tests stay away.
	snprintf(name, sizeof(name), "test-%d", getpid());
	assert_ok(endpoint_init(&scene.endpoint, name));
	inbox_init(&scene.inbox, scene.endpoint.fd, ENDPOINT_BACKLOG, note_delivery);
	memcpy(scene.outlet.address, scene.endpoint.address, GHARIAL_ADDRESS_SIZE);
	*state = &scene;
	return 0;
}

static int tear_down(void **state)
{
	struct scene *scene = *state;
	ring_deinit(&scene->outlet.ring);
	inbox_deinit(&scene->inbox);
	endpoint_deinit(&scene->endpoint);
	return 0;
}

static void test_an_offer_comes_with_its_sender_and_a_knock_without(void **state)
{
	struct scene *scene = *state;
	assert_true(outlet_call(&scene->outlet, SIZE));
	assert_true(outlet_call(&scene->outlet, SIZE));
	assert_true(empty_inbox(scene));
	assert_int_equal(scene->deliveries, 1);
	assert_int_equal(scene->latest.sender.pid, getpid());
	assert_int_equal(scene->latest.offer.token, TOKEN);
	assert_int_equal(scene->latest.offer.data_size, SIZE);
}

static void test_a_full_queue_is_noticed_and_the_drops_follow(void **state)
{
	struct scene *scene = *state;
	scene->inbox.backlog = 2;
	assert_int_equal(listen(scene->endpoint.fd, 2), 0);
	for (int fd; (fd = outlet_connect(&scene->outlet)) >= 0;)
		close(fd);

	assert_true(outlet_call(&scene->outlet, SIZE));
	assert_null(scene->outlet.ring.shared);
	outlet_count_drop(&scene->outlet, GHARIAL_DROP_FULL);
	outlet_count_drop(&scene->outlet, GHARIAL_DROP_FULL);
	assert_false(empty_inbox(scene));

	assert_true(outlet_is_due(&scene->outlet, clock_now() + OUTLET_RETRY_NS));
	assert_true(outlet_call(&scene->outlet, SIZE));
	assert_true(empty_inbox(scene));
	assert_int_equal(scene->drops, 2);
}

static void test_silent_connections_hold_nobody_up(void **state)
{
	struct scene *scene = *state;
	int silent[2 * INBOX_MAX_SILENT];
	for (size_t i = 0; i < ARRAY_SIZE(silent); i++)
		silent[i] = outlet_connect(&scene->outlet);
	assert_true(outlet_call(&scene->outlet, SIZE));
	assert_true(empty_inbox(scene));
	assert_int_equal(scene->deliveries, 1);

	// The oldest learns that it was dismissed, and the newest is still heard.
	assert_int_equal(send(silent[0], "late", 4, MSG_NOSIGNAL), -1);
	assert_int_equal(send(silent[ARRAY_SIZE(silent) - 1], "late", 4, MSG_NOSIGNAL), 4);
	assert_true(empty_inbox(scene));
	assert_int_equal(scene->deliveries, 2);
	assert_int_equal(scene->latest.fd, -1);
	for (size_t i = 0; i < ARRAY_SIZE(silent); i++)
		close(silent[i]);
}

static void test_offers_made_before_withdrawal_are_still_taken(void **state)
{
	struct scene *scene = *state;
	struct outlet latecomer = scene->outlet;
	assert_true(outlet_call(&scene->outlet, SIZE));
	endpoint_withdraw(&scene->endpoint);
	assert_false(outlet_call(&latecomer, SIZE));
	assert_true(empty_inbox(scene));
	assert_int_equal(scene->deliveries, 1);
}

static void test_a_filling_ring_knocks_once_a_quarter(void **state)
{
	struct scene *scene = *state;
	struct outlet *outlet = &scene->outlet;
	const struct entry entry = { .header.size = sizeof(entry.header), .fields = "" };
	assert_true(outlet_call(outlet, SIZE));
	int knocks = 0;
	while (ring_write(&outlet->ring, &entry)) {
		if (outlet_is_due(outlet, 0))
			knocks += outlet_call(outlet, SIZE);
	}
	assert_int_equal(knocks, 3);
	assert_true(outlet_is_due(outlet, clock_now() + OUTLET_PATIENCE_NS));
}

static void test_a_hidden_socket_is_given_up_only_if_nobody_reads(void **state)
{
	struct scene *scene = *state;
	struct outlet *outlet = &scene->outlet;
	const struct entry entry = { .header.size = sizeof(entry.header), .fields = "" };
	assert_true(outlet_call(outlet, SIZE));
	assert_true(ring_write(&outlet->ring, &entry));
	assert_true(outlet_call(outlet, SIZE));

	assert_true(outlet_is_orphan(outlet, ECONNREFUSED, 0));
	assert_false(outlet_is_orphan(outlet, ENOENT, 0));
	assert_true(outlet_is_orphan(outlet, ENOENT, outlet->retry_ns));
	outlet->ring.shared->tail = outlet->ring.head;
	assert_false(outlet_is_orphan(outlet, ENOENT, outlet->retry_ns));
}

static void test_a_process_cannot_claim_the_thread_of_another(void **state)
{
	(void)state;
	pid_t pid = getpid();
	assert_int_equal(thread_id_resolve(pid, (uint32_t)pid, (uint32_t)pid), pid);
	assert_int_equal(thread_id_resolve(pid, (uint32_t)pid, (uint32_t)getppid()), 0);
	assert_int_equal(thread_id_resolve(pid, (uint32_t)pid, UINT32_MAX), 0);
	assert_int_equal(thread_id_resolve(pid, (uint32_t)pid + 1, (uint32_t)pid + 1), pid);
}

#define SCENE_TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENE_TEST(test_an_offer_comes_with_its_sender_and_a_knock_without),
		SCENE_TEST(test_a_full_queue_is_noticed_and_the_drops_follow),
		SCENE_TEST(test_silent_connections_hold_nobody_up),
		SCENE_TEST(test_offers_made_before_withdrawal_are_still_taken),
		SCENE_TEST(test_a_filling_ring_knocks_once_a_quarter),
		SCENE_TEST(test_a_hidden_socket_is_given_up_only_if_nobody_reads),
		cmocka_unit_test(test_a_process_cannot_claim_the_thread_of_another),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
