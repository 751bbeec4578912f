#include "agent/sources/polled/numbers.h"
#include "agent/sources/polled/series.h"
#include "tests/unit/unit.h"

static int64_t scaled(const char *text, bool in_millionths)
{
	struct number number;
	int64_t value = 0;
	assert_true(number_parse(text, &number) && number_scale(number, in_millionths, &value));
	return value;
}

static void numbers_have_prefixes_signs_and_fractions(void **state)
{
	assert_int_equal(scaled("010", false), 8);
	assert_int_equal(scaled("09", false), 9);
	assert_int_equal(scaled("-0xfF\n", false), -255);
	assert_int_equal(scaled("010.5", true), 10500000);
	assert_int_equal(scaled("-0.1234569999999999", true), -123456);
	assert_int_equal(scaled("-2.5", false), -3);
	assert_int_equal(scaled("9223372036854775807", false), INT64_MAX);
}

static void other_words_are_no_numbers(void **state)
{
	const char *const words[] = { "", "-", "0x", "1e3", "12kB", "1,5", "9223372036854775808" };
	struct number number;
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		assert_false(number_parse(words[i], &number));
	int64_t value;
	assert_false(number_scale((struct number){ .whole = INT64_MAX / 2 }, true, &value));
}

static void a_wrap_is_told_from_a_reset(void **state)
{
	const uint64_t wrap = UINT64_C(1) << 32;
	uint64_t growth;
	assert_true(series_growth(wrap - 1, 4, &growth) && growth == 5);
	assert_true(series_growth(3 * wrap + 10, 2 * wrap + 17, &growth) && growth == 7);
	assert_true(series_growth(1, 8 * wrap, &growth) && growth == 8 * wrap - 1);
	assert_false(series_growth(1000, 999, &growth));
	assert_false(series_growth(8 * wrap, 5, &growth));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(numbers_have_prefixes_signs_and_fractions),
		cmocka_unit_test(other_words_are_no_numbers),
		cmocka_unit_test(a_wrap_is_told_from_a_reset),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
