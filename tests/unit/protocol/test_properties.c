#include "tests/unit/unit.h"

#include "protocol/format/properties.h"

static struct error *decode(struct bytes payload, const char *const *known, struct properties *out)
{
	AUTO(frame_codec_deinit) struct frame_codec codec = { 0 };
	properties_deinit(out);
	return properties_from_frame(&codec, &(struct frame){ .payload = payload }, known, out);
}

static void keys_repeat_and_keep_their_order(void **state)
{
	AUTO(properties_deinit) struct properties list = { 0 };
	AUTO(buffer_deinit) struct buffer out = { 0 };
	properties_add_u64(&list, "n", 12);
	properties_add(&list, "t", "");
	properties_add(&list, "n", "x");
	assert_ok(properties_encode(&list, &out));
	assert_true(bytes_equal(buffer_bytes(&out), LITERAL("\1n\00212\1t\0\1n\1x")));

	assert_ok(decode(buffer_bytes(&out), NULL, &list));
	assert_int_equal(properties_get_u64(&list, "n", 7), 12);
	assert_int_equal(properties_get_u64(&list, "t", 7), 7);
	assert_string_equal(properties_get(&list, "t", "fallback"), "");
	assert_string_equal(properties_get(&list, "absent", "fallback"), "fallback");
	assert_true(properties_contain(&list, "n", "x"));
	assert_false(properties_contain(&list, "t", "x"));
}

static void a_required_key_must_be_known_even_after_copying(void **state)
{
	AUTO(properties_deinit) struct properties list = { 0 };
	AUTO(properties_deinit) struct properties copy = { 0 };
	AUTO(buffer_deinit) struct buffer out = { 0 };
	properties_add(&list, "!new", "yes");
	properties_add_all(&copy, &list);
	assert_ok(properties_encode(&copy, &out));

	assert_fails(decode(buffer_bytes(&out), (const char *[]){ "old", NULL }, &list),
		     "'new' needs a newer version");
	assert_ok(decode(buffer_bytes(&out), (const char *[]){ "old", "new", NULL }, &list));
	assert_string_equal(properties_get(&list, "new", ""), "yes");
}

static void cut_text_and_zeros_in_it_are_refused(void **state)
{
	AUTO(properties_deinit) struct properties list = { 0 };
	assert_fails(decode(LITERAL("\1k"), NULL, &list), "bad property at byte 2");
	assert_fails(decode(LITERAL("\1k\2v"), NULL, &list), "bad property");
	assert_fails(decode(LITERAL("\1\0\1v"), NULL, &list), "bad property");
	assert_fails(decode(LITERAL("\1k\1\0"), NULL, &list), "bad property");
}

static void their_number_is_limited(void **state)
{
	static const uint8_t empty_pairs[2 * (PROPERTIES_MAX_COUNT + 1)];
	AUTO(properties_deinit) struct properties list = { 0 };
	assert_ok(decode(bytes_make(empty_pairs, sizeof(empty_pairs) - 2), NULL, &list));
	assert_fails(decode(bytes_make(empty_pairs, sizeof(empty_pairs)), NULL, &list),
		     "bad property");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(keys_repeat_and_keep_their_order),
		cmocka_unit_test(a_required_key_must_be_known_even_after_copying),
		cmocka_unit_test(cut_text_and_zeros_in_it_are_refused),
		cmocka_unit_test(their_number_is_limited),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
