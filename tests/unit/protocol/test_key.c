#include "tests/unit/unit.h"

#include <sys/stat.h>

#include "protocol/base/file.h"
#include "protocol/link/key.h"

#define DIGITS "000102030405060708090a0b0c0d0e0f"

static struct error *parse(const char *text, struct key *out)
{
	return key_parse(bytes_from_string(text), out);
}

static void reads_keys_as_people_save_them(void **state)
{
	(void)state;
	static const char *const forms[] = {
		DIGITS,
		DIGITS "\n",
		"\n  " DIGITS "\t\r\n\r\n",
		"\xef\xbb\xbf" DIGITS "\r\n",
		"000102030405060708090A0B0C0D0E0F",
		"00010203 04050607 08090a0b 0c0d0e0f\xc2\xa0",
	};
	for (size_t i = 0; i < ARRAY_SIZE(forms); i++) {
		struct key key = { 0 };
		assert_ok(parse(forms[i], &key));
		assert_string_equal(key_to_text(&key).text, DIGITS);
	}
}

static void reads_utf16(void **state)
{
	(void)state;
	uint8_t text[2 + 2 * 32] = { 0xff, 0xfe };
	for (size_t i = 0; i < 32; i++)
		text[2 + 2 * i] = (uint8_t)DIGITS[i];
	struct key key = { 0 };
	assert_ok(key_parse(bytes_make(text, sizeof(text)), &key));
	assert_string_equal(key_to_text(&key).text, DIGITS);
}

static void refuses_what_is_no_key(void **state)
{
	(void)state;
	struct key key;
	assert_fails(parse("", &key), "has 0 characters");
	assert_fails(parse("000102030405060708090a0b0c0d0e0", &key), "has 31 characters");
	assert_fails(parse(DIGITS "\n" DIGITS, &key), "has 64 characters");
	assert_fails(parse("O00102030405060708090a0b0c0d0e0f", &key), "only the digits");
}

static void identity_is_as_specified(void **state)
{
	(void)state;
	struct key key = { 0 };
	assert_ok(parse(DIGITS, &key));
	assert_string_equal(key_identity(&key).text, "gharial1-923cc741d4cebdd7");
}

static void new_keys_differ(void **state)
{
	(void)state;
	struct key first, second;
	assert_ok(key_generate(&first));
	assert_ok(key_generate(&second));
	assert_false(key_equal(&first, &second));
}

static void a_file_must_be_private(void **state)
{
	(void)state;
	char path[] = "/tmp/gharial-key-XXXXXX";
	AUTO_CLOSE int fd = mkstemp(path);
	assert_int_equal(file_write_all(fd, bytes_from_string(DIGITS "\n")), 0);
	struct key key = { 0 };
	assert_ok(key_read_file(path, &key));
	assert_string_equal(key_to_text(&key).text, DIGITS);

	static const mode_t open_modes[] = { 0640, 0604, 0620, 0602 };
	for (size_t i = 0; i < ARRAY_SIZE(open_modes); i++) {
		assert_int_equal(fchmod(fd, open_modes[i]), 0);
		assert_fails(key_read_file(path, &key), "chmod 600");
	}
	unlink(path);
	assert_fails(key_read_file(path, &key), "there is no key file");
}

static void the_variable_is_taken_away(void **state)
{
	(void)state;
	setenv(KEY_VARIABLE, DIGITS, 1);
	struct key key = { 0 };
	assert_ok(key_take_from_environment(&key));
	assert_string_equal(key_to_text(&key).text, DIGITS);
	assert_null(getenv(KEY_VARIABLE));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(reads_keys_as_people_save_them),
		cmocka_unit_test(reads_utf16),
		cmocka_unit_test(refuses_what_is_no_key),
		cmocka_unit_test(identity_is_as_specified),
		cmocka_unit_test(new_keys_differ),
		cmocka_unit_test(a_file_must_be_private),
		cmocka_unit_test(the_variable_is_taken_away),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
