#include "tests/unit/unit.h"

#include "protocol/base/buffer.h"
#include "protocol/base/options.h"

#define WORDS(...) ((char *[]){ __VA_ARGS__, NULL })

static const struct option_spec specs[] = {
	{ 1, 'o', "output", "FILE", "write FILE\nand nothing else" },
	{ 2, 0, "force", NULL, "overwrite" },
	{ 3, 0, "hidden", NULL, NULL },
	{ 0 },
};

/** Reads all the words, and notes each option as "NAME=VALUE " and each operand as "VALUE ". */
static struct error *read_all(char **words, const char *expected)
{
	AUTO(buffer_deinit) struct buffer seen = { 0 };
	struct options options = options_make(words, specs);
	while (options_next(&options)) {
		if (options.spec)
			buffer_printf(&seen, "%s=", options.spec->name);
		buffer_printf(&seen, "%s ", options.value ? options.value : "");
	}
	assert_string_equal(buffer_string(&seen), expected);
	return options.error;
}

static void a_value_may_be_attached_or_follow(void **state)
{
	assert_ok(read_all(
		WORDS("-oa", "-o", "b", "--output=c=d", "--output", "--force", "--output="),
		"output=a output=b output=c=d output=--force output= "));
}

static void everything_after_two_dashes_is_an_operand(void **state)
{
	assert_ok(read_all(WORDS("a", "--force", "-", "--", "--force", "--"),
			   "a force= - -- --force -- "));
}

static void mistakes_are_named_with_a_remedy(void **state)
{
	assert_fails(read_all(WORDS("--out=x"), ""),
		     "unknown option --out; did you mean --output?");
	assert_fails(read_all(WORDS("--hid"), ""), "unknown option --hid; see --help");
	assert_fails(read_all(WORDS("a", "-x", "b"), "a "), "unknown option -x");
	assert_fails(read_all(WORDS("--force=yes"), ""), "--force takes no value");
	assert_fails(read_all(WORDS("-o"), ""), "-o needs a value: -o FILE");
}

static void a_number_must_be_within_its_bounds(void **state)
{
	struct options options = options_make(WORDS("-o5"), specs);
	uint64_t number = 0;
	assert_true(options_next(&options));
	assert_ok(options_number(&options, 5, 5, &number));
	assert_int_equal(number, 5);
	assert_fails(options_number(&options, 6, 9, &number),
		     "--output wants a whole number from 6 to 9, not '5'");
	assert_fails(options_number(&options, 1, 4, &number), "from 1 to 4");
}

static void help_is_aligned_and_leaves_out_hidden_options(void **state)
{
	char help[256] = "";
	FILE *out = fmemopen(help, sizeof(help), "w");
	options_print_help(out, specs);
	fclose(out);
	assert_string_equal(help, "  -o, --output FILE         write FILE\n"
				  "                            and nothing else\n"
				  "      --force               overwrite\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_value_may_be_attached_or_follow),
		cmocka_unit_test(everything_after_two_dashes_is_an_operand),
		cmocka_unit_test(mistakes_are_named_with_a_remedy),
		cmocka_unit_test(a_number_must_be_within_its_bounds),
		cmocka_unit_test(help_is_aligned_and_leaves_out_hidden_options),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
