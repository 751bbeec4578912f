#include "tests/unit/unit.h"

static void context_and_remedy_surround_the_cause_and_keep_its_code(void **state)
{
	AUTO_DESTROY(error)
	struct error *error = error_advise(
		error_wrap(error_from_errno(ENOENT, "cannot open %s", "a"), "step %d", 2), "try b");
	assert_string_equal(error->message,
			    "step 2: cannot open a: No such file or directory; try b");
	assert_int_equal(error->code, ERROR_SYSTEM);
	assert_int_equal(error->errnum, ENOENT);
}

static void the_first_of_several_errors_is_kept(void **state)
{
	struct error *first = NULL;
	error_keep_first(&first, NULL);
	error_keep_first(&first, error_create(ERROR_FAILED, "one"));
	error_keep_first(&first, error_create(ERROR_FAILED, "two"));
	error_keep_first(&first, error_no_memory());
	assert_fails(first, "one");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(context_and_remedy_surround_the_cause_and_keep_its_code),
		cmocka_unit_test(the_first_of_several_errors_is_kept),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
