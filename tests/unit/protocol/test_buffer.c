/* Writing bytes with a buffer, and reading them back with a reader. */
#include "tests/unit/unit.h"

#include "protocol/base/buffer.h"
#include "protocol/base/reader.h"

static void numbers_are_little_endian_or_leb128(void **state)
{
	AUTO(buffer_deinit) struct buffer out = { 0 };
	buffer_put_le(&out, 0x04030201, 3);
	buffer_put_varint(&out, 300);
	buffer_put_sized(&out, LITERAL("xy"));
	assert_true(bytes_equal(buffer_bytes(&out), LITERAL("\x01\x02\x03\xac\x02\x02xy")));

	struct reader reader = reader_make(buffer_bytes(&out));
	assert_int_equal(reader_le(&reader, 3), 0x030201);
	assert_int_equal(reader_varint(&reader), 300);
	assert_true(bytes_equal(reader_sized(&reader), LITERAL("xy")));
	assert_false(reader_failed(&reader) || reader_remaining(&reader));
}

static void varints_of_every_length_come_back(void **state)
{
	AUTO(buffer_deinit) struct buffer out = { 0 };
	for (unsigned shift = 0; shift < 64; shift++) {
		buffer_put_varint(&out, UINT64_MAX >> shift);
		buffer_put_varint(&out, UINT64_C(1) << shift);
	}
	struct reader reader = reader_make(buffer_bytes(&out));
	for (unsigned shift = 0; shift < 64; shift++) {
		assert_int_equal(reader_varint(&reader), UINT64_MAX >> shift);
		assert_int_equal(reader_varint(&reader), UINT64_C(1) << shift);
	}
	assert_false(reader_failed(&reader) || reader_remaining(&reader));
}

static void a_varint_that_is_cut_or_beyond_64_bits_fails(void **state)
{
	const struct bytes bad[] = { LITERAL(""), LITERAL("\x80"),
				     LITERAL("\xff\xff\xff\xff\xff\xff\xff\xff\xff\x02"),
				     LITERAL("\x80\x80\x80\x80\x80\x80\x80\x80\x80\x80\x00") };
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		struct reader reader = reader_make(bad[i]);
		assert_int_equal(reader_varint(&reader), 0);
		assert_true(reader_failed(&reader));
	}
}

static void a_failed_reader_stays_at_the_bad_byte_and_yields_zeros(void **state)
{
	struct reader reader = reader_make(LITERAL("\x05xyz"));
	assert_int_equal(reader_sized(&reader).size, 0);
	assert_int_equal(reader_le(&reader, 1), 0);
	assert_int_equal(reader_varint(&reader), 0);
	assert_true(reader_failed(&reader));
	assert_int_equal(reader.offset, 1);
}

static void a_buffer_holds_text_and_gives_up_its_front(void **state)
{
	AUTO(buffer_deinit) struct buffer out = { 0 };
	assert_string_equal(buffer_string(&out), "");
	buffer_put_string(&out, "drop ");
	buffer_printf(&out, "keep %d", 42);
	buffer_consume(&out, 5);
	assert_string_equal(buffer_string(&out), "keep 42");
}

static void a_failed_buffer_ignores_writes(void **state)
{
	AUTO(buffer_deinit) struct buffer out = { 0 };
	buffer_put_string(&out, "kept");
	assert_ok(buffer_check(&out));
	assert_null(buffer_reserve(&out, SIZE_MAX));
	buffer_put_varint(&out, 1);
	assert_int_equal(out.size, 4);
	assert_fails(buffer_check(&out), "out of memory");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(numbers_are_little_endian_or_leb128),
		cmocka_unit_test(varints_of_every_length_come_back),
		cmocka_unit_test(a_varint_that_is_cut_or_beyond_64_bits_fails),
		cmocka_unit_test(a_failed_reader_stays_at_the_bad_byte_and_yields_zeros),
		cmocka_unit_test(a_buffer_holds_text_and_gives_up_its_front),
		cmocka_unit_test(a_failed_buffer_ignores_writes),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
