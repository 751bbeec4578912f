#include "agent/unwind/kept_rules.h"
#include "protocol/base/file.h"
#include "tests/unit/unit.h"

static const struct identity identity = { .kind = IDENTITY_BUILD_ID, .size = 2, .data = "id" };

static void hold(const char *text)
{
	AUTO(buffer_deinit) struct buffer rules = { 0 };
	buffer_put(&rules, text, strlen(text));
	assert_null(kept_rules_add(&identity, &rules));
}

static ino_t assert_holds(int fd, const char *text)
{
	AUTO(buffer_deinit) struct buffer content = { 0 };
	assert_int_equal(file_read_fd(fd, KIB, &content), 0);
	assert_string_equal(buffer_string(&content), text);
	struct stat status;
	assert_int_equal(fstat(fd, &status), 0);
	return status.st_ino;
}

static void images_that_claim_one_identity_share_one_copy(void **state)
{
	hold("old");
	AUTO_CLOSE int first = kept_rules_open(&identity);
	ino_t inode = assert_holds(first, "old");
	AUTO_CLOSE int second = kept_rules_open(&identity);
	assert_int_equal(assert_holds(second, "old"), inode);

	hold("new");
	AUTO_CLOSE int third = kept_rules_open(&identity);
	assert_holds(third, "new");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(images_that_claim_one_identity_share_one_copy),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
