#include "tests/unit/unit.h"

#include "protocol/format/crc32.h"
#include "protocol/format/frame.h"

/* Laid out from docs/protocol.md, with checksums from zlib. */
#define EXAMPLE                                            \
	"\x89\x47\x43\x50\x02\x01\x01\x00\x07\x00\x00\x00" \
	"\x01\x02\x03\x04\x05\x06\x07\x08"                 \
	"\x15\x6a\x2c\x42\x58\x73\xa4\x7d"                 \
	"payload"

static void the_checksum_is_that_of_zlib_however_it_is_split(void **state)
{
	const char *text = "The quick brown fox jumps over the lazy dog";
	for (size_t split = 0; split <= strlen(text); split++) {
		uint32_t crc = crc32_update(0, bytes_make(text, split));
		assert_int_equal(crc32_update(crc, bytes_from_string(text + split)), 0x414fa339);
	}
}

static void a_frame_has_the_documented_layout(void **state)
{
	struct frame frame;
	assert_int_equal(frame_parse(LITERAL(EXAMPLE "and the next"), &frame), FRAME_WHOLE);
	assert_int_equal(frame.type, FRAME_DATA);
	assert_int_equal(frame_channel(&frame), CHANNEL_CAPTURE);
	assert_int_equal(frame.flags, FRAME_MUST_UNDERSTAND);
	assert_int_equal(frame.sequence, 0x0807060504030201);
	assert_true(bytes_equal(frame.payload, LITERAL("payload")));
	assert_true(bytes_equal(frame.whole, LITERAL(EXAMPLE)));

	AUTO(buffer_deinit) struct buffer out = { 0 };
	frame_put(&out, &frame);
	assert_true(bytes_equal(buffer_bytes(&out), LITERAL(EXAMPLE)));
}

static void every_cut_is_incomplete(void **state)
{
	struct frame frame;
	for (size_t size = 0; size < LITERAL(EXAMPLE).size; size++)
		assert_int_equal(frame_parse(bytes_make(EXAMPLE, size), &frame), FRAME_INCOMPLETE);
	assert_int_equal(frame_parse(LITERAL("G"), &frame), FRAME_BAD_HEADER);
}

static void every_flipped_bit_is_noticed(void **state)
{
	for (size_t bit = 0; bit < 8 * LITERAL(EXAMPLE).size; bit++) {
		uint8_t damaged[] = EXAMPLE;
		damaged[bit / 8] ^= (uint8_t)(1 << bit % 8);
		struct frame frame;
		assert_int_equal(frame_parse(bytes_make(damaged, sizeof(damaged) - 1), &frame),
				 bit / 8 < FRAME_HEADER_SIZE ? FRAME_BAD_HEADER
							     : FRAME_BAD_PAYLOAD);
	}
}

static void a_header_that_claims_too_much_is_bad(void **state)
{
	AUTO(buffer_deinit) struct buffer out = { 0 };
	buffer_put(&out, EXAMPLE, 8);
	buffer_put_le(&out, FRAME_MAX_PAYLOAD + 1, 4);
	buffer_put(&out, &EXAMPLE[12], 12);
	buffer_put_le(&out, crc32_update(0, buffer_bytes(&out)), 4);
	struct frame frame;
	assert_int_equal(frame_parse(buffer_bytes(&out), &frame), FRAME_BAD_HEADER);
}

/** Returns the payload's size as stored. */
static size_t pack_and_unpack(struct frame_codec *codec, struct bytes payload)
{
	AUTO(buffer_deinit) struct buffer out = { 0 };
	struct frame frame = { .type = FRAME_DATA, .payload = payload };
	const size_t breaks[] = { payload.size / 3, payload.size / 2 };
	assert_ok(frame_pack(codec, &out, &frame, breaks, ARRAY_SIZE(breaks)));
	assert_int_equal(frame_parse(buffer_bytes(&out), &frame), FRAME_WHOLE);
	struct bytes unpacked = { 0 };
	assert_ok(frame_unpack(codec, &frame, &unpacked));
	assert_true(bytes_equal(unpacked, payload));
	return frame.payload.size;
}

static void a_payload_is_compressed_only_if_that_helps(void **state)
{
	AUTO(frame_codec_deinit) struct frame_codec codec = { 0 };
	AUTO(buffer_deinit) struct buffer noise = { 0 };
	AUTO(buffer_deinit) struct buffer pattern = { 0 };
	for (uint64_t i = 0, random = 1; i < 50000; i++) {
		buffer_put_le(&noise, unit_random(&random), 8);
		buffer_put_le(&pattern, i % 10, 8);
	}
	assert_int_equal(pack_and_unpack(&codec, LITERAL("")), 0);
	assert_int_equal(pack_and_unpack(&codec, buffer_bytes(&noise)), noise.size);
	assert_true(pack_and_unpack(&codec, buffer_bytes(&pattern)) < pattern.size / 4);
}

static struct error *unpack(uint16_t flags, struct bytes payload)
{
	AUTO(frame_codec_deinit) struct frame_codec codec = { 0 };
	return frame_unpack(&codec, &(struct frame){ .flags = flags, .payload = payload },
			    &payload);
}

static void bad_compressed_payloads_are_refused(void **state)
{
	assert_fails(unpack(FRAME_ZSTD, LITERAL("not zstd at all")), "states no size");
	// zstd's magic number, then a header that states 1 GiB, and one of 5 bytes that never come.
	assert_fails(unpack(FRAME_ZSTD, LITERAL("\x28\xb5\x2f\xfd\xa0\x00\x00\x00\x40")),
		     "beyond the limit");
	assert_fails(unpack(FRAME_ZSTD, LITERAL("\x28\xb5\x2f\xfd\x20\x05")), "cannot decompress");
}

static void what_a_newer_version_adds_is_skipped_unless_it_may_not_be(void **state)
{
	assert_ok(unpack(0xff00, LITERAL("x")));
	assert_fails(unpack(0x0004, LITERAL("x")), "newer version");
	assert_ok(frame_skip(&(struct frame){ .type = 0x01ff }));
	assert_fails(frame_skip(&(struct frame){ .type = 0x01ff, .flags = FRAME_MUST_UNDERSTAND }),
		     "0x01ff needs a newer version");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_checksum_is_that_of_zlib_however_it_is_split),
		cmocka_unit_test(a_frame_has_the_documented_layout),
		cmocka_unit_test(every_cut_is_incomplete),
		cmocka_unit_test(every_flipped_bit_is_noticed),
		cmocka_unit_test(a_header_that_claims_too_much_is_bad),
		cmocka_unit_test(a_payload_is_compressed_only_if_that_helps),
		cmocka_unit_test(bad_compressed_payloads_are_refused),
		cmocka_unit_test(what_a_newer_version_adds_is_skipped_unless_it_may_not_be),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
