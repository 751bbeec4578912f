#include <fcntl.h>
#include <stdio.h>

#include "agent/notes/coprocessors_firmware.h"
#include "tests/unit/small_elf.h"

struct bench {
	struct firmware_shelf shelf;
	size_t copied_size;
	load_history history;
};

static int set_up(void **state)
{
	struct bench *bench = *state = calloc(1, sizeof(*bench));
	bench->shelf.all_copied_size = &bench->copied_size;
	assert_ok(images_create(&bench->shelf.images));
	return 0;
}

static int tear_down(void **state)
{
	struct bench *bench = *state;
	firmware_shelf_deinit(&bench->shelf);
	images_destroy(bench->shelf.images);
	vector_deinit(&bench->history);
	free(bench);
	return 0;
}

static int make_file(void)
{
	struct small_elf elf = small_elf_make();
	int fd = memfd_create("firmware", MFD_CLOEXEC);
	assert_int_equal(file_write_all(fd, bytes_make(&elf, sizeof(elf))), 0);
	return fd;
}

/** Gives the problem, or an empty string. */
static const char *load(struct bench *bench, int fd, uint64_t since_ns, uint64_t bias)
{
	const char *problem = NULL;
	assert_true(firmware_load(&bench->shelf, &bench->history,
				  (struct load){ .since_ns = since_ns, .bias = bias }, fd, "m4.elf",
				  &problem));
	return problem ? problem : "";
}

static const struct firmware *find(const struct bench *bench, uint64_t time_ns, uint64_t address)
{
	return firmware_find(&bench->history, time_ns, &address);
}

static void test_only_a_readable_regular_file_is_taken(void **state)
{
	AUTO_CLOSE int fd = make_file();
	char path[32];
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	static const int useless[] = { O_PATH, O_WRONLY, O_ACCMODE };
	for (size_t i = 0; i < ARRAY_SIZE(useless); i++) {
		AUTO_CLOSE int other = open(path, useless[i]);
		assert_string_equal(load(*state, fd, 2 * i, 0), "");
		assert_non_null(strstr(load(*state, other, 2 * i + 1, 0), "open for reading"));
		assert_non_null(find(*state, 2 * i, SMALL_ELF_VADDR));
		assert_null(find(*state, 2 * i + 1, SMALL_ELF_VADDR));
	}
	AUTO_CLOSE int folder = open(".", O_RDONLY);
	assert_non_null(strstr(load(*state, folder, 10, 0), "no regular file"));
	assert_non_null(strstr(load(*state, -1, 11, 0), "written over"));
}

static void test_a_replay_keeps_what_was_first_read(void **state)
{
	struct bench *bench = *state;
	AUTO_CLOSE int fd = make_file();
	assert_string_equal(load(bench, fd, 0, 0), "");
	assert_int_equal(ftruncate(fd, 1), 0);
	assert_string_equal(load(bench, fd, 0, 0), "");
	assert_string_equal(load(bench, -1, 0, 0), "");
	assert_int_equal(bench->history.count, 1);

	struct image *image = find(bench, 5, SMALL_ELF_VADDR)->memory.mappings.items[0].image;
	AUTO_CLOSE int copy = -1;
	assert_true(image_publish(image));
	assert_ok(image_open(image, &copy));
	assert_int_equal(lseek(copy, 0, SEEK_END), sizeof(struct small_elf));
}

static void test_a_bias_may_be_negative_in_either_width(void **state)
{
	AUTO_CLOSE int fd = make_file();
	assert_string_equal(load(*state, fd, 20, 0 - UINT64_C(0x1000)), "");
	assert_string_equal(load(*state, fd, 10, 0 - UINT32_C(0x1000)), "");
	assert_null(find(*state, 9, SMALL_ELF_VADDR - 0x1000));
	for (uint64_t time_ns = 10; time_ns <= 20; time_ns += 10) {
		assert_non_null(find(*state, time_ns, SMALL_ELF_VADDR - 0x1000));
		assert_null(find(*state, time_ns, SMALL_ELF_VADDR));
		assert_null(find(*state, time_ns, (UINT64_C(2) << 32) + SMALL_ELF_VADDR - 0x1000));
	}
}

static void test_files_and_loads_are_bounded(void **state)
{
	struct bench *bench = *state;
	int fds[65];
	for (size_t i = 0; i < ARRAY_SIZE(fds); i++) {
		fds[i] = make_file();
		assert_string_equal(load(bench, fds[i], i, 0),
				    i < 64 ? "" : "its user has sent too many files");
	}
	for (uint64_t since_ns = 100; since_ns < 2000; since_ns++)
		assert_string_equal(load(bench, fds[0], since_ns, 0), "");
	assert_int_equal(bench->history.count, 1024);
	assert_null(find(bench, 100, SMALL_ELF_VADDR));
	assert_non_null(find(bench, 1999, SMALL_ELF_VADDR));
	for (size_t i = 0; i < ARRAY_SIZE(fds); i++)
		close(fds[i]);
}

int main(void)
{
#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
	const struct CMUnitTest tests[] = {
		TEST(test_only_a_readable_regular_file_is_taken),
		TEST(test_a_replay_keeps_what_was_first_read),
		TEST(test_a_bias_may_be_negative_in_either_width),
		TEST(test_files_and_loads_are_bounded),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
