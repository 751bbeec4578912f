#include "tests/unit/unit.h"

#include <ftw.h>
#include <stdio.h>

#include "protocol/base/file.h"

static char folder[] = "/tmp/gharial-test-file-XXXXXX";

static int enter_new_folder(void **state)
{
	return mkdtemp(folder) ? chdir(folder) : -1;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
	return remove(path);
}

static int remove_folder(void **state)
{
	return nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static void a_private_file_replaces_a_public_one(void **state)
{
	assert_ok(file_replace_private("key", LITERAL("the old content")));
	assert_int_equal(chmod("key", 0644), 0);
	assert_ok(file_replace_private("key", LITERAL("new\nlines")));

	struct stat status;
	AUTO_CLOSE int fd = file_open_regular("key", &status);
	assert_int_equal(status.st_mode & 0777, 0600);
	char text[16];
	assert_true(file_read_at(fd, text, 5, 4));
	assert_memory_equal(text, "lines", 5);
	assert_false(file_read_at(fd, text, 6, 4));
	assert_false(file_read_at(fd, text, 1, UINT64_MAX));
	assert_true(file_read_line("key", text, sizeof(text)));
	assert_string_equal(text, "new");
	assert_fails(file_replace_private("absent/key", LITERAL("")), "cannot write absent/key");
}

static void reading_stops_at_the_limit(void **state)
{
	AUTO(buffer_deinit) struct buffer content = { 0 };
	assert_ok(file_replace_private("four", LITERAL("1234")));
	assert_int_equal(file_read("four", 3, &content), EFBIG);
	assert_int_equal(file_read("four", 4, &content), 0);
	assert_string_equal(buffer_string(&content), "1234");
	assert_int_equal(file_read("/dev/zero", MIB, &content), EFBIG);
	assert_int_equal(file_read("absent", 4, &content), ENOENT);
}

static void only_regular_files_are_opened(void **state)
{
	struct stat status;
	assert_int_equal(mkfifo("fifo", 0600), 0);
	assert_int_equal(file_open_regular("fifo", &status), -1);
	assert_int_equal(errno, EINVAL);
	assert_int_equal(file_open_regular(".", &status), -1);
	assert_int_equal(errno, EISDIR);
}

static void folders_are_made_with_their_parents(void **state)
{
	assert_ok(file_make_folders("a/b/c", 0700));
	assert_ok(file_make_folders("a/b/c", 0700));
	assert_ok(file_replace_private("a/b/c/file", LITERAL("")));
	assert_fails(file_make_folders("a/b/c/file/d", 0700),
		     "cannot create the folder a/b/c/file");
}

static void assert_cache_folder(const char *expected)
{
	AUTO_FREE char *path = NULL;
	assert_ok(file_xdg_folder("XDG_CACHE_HOME", ".cache", &path));
	assert_string_equal(path, expected);
}

static void an_xdg_folder_falls_back_to_the_home(void **state)
{
	setenv("HOME", "/home/user", 1);
	setenv("XDG_CACHE_HOME", "/cache", 1);
	assert_cache_folder("/cache/gharial");
	setenv("XDG_CACHE_HOME", "relative", 1);
	assert_cache_folder("/home/user/.cache/gharial");
	unsetenv("HOME");
	char *path;
	assert_fails(file_xdg_folder("XDG_CACHE_HOME", ".cache", &path),
		     "set HOME or XDG_CACHE_HOME");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_private_file_replaces_a_public_one),
		cmocka_unit_test(reading_stops_at_the_limit),
		cmocka_unit_test(only_regular_files_are_opened),
		cmocka_unit_test(folders_are_made_with_their_parents),
		cmocka_unit_test(an_xdg_folder_falls_back_to_the_home),
	};
	return cmocka_run_group_tests(tests, enter_new_folder, remove_folder);
}
