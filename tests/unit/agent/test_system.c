#include <sys/prctl.h>
#include <sys/sysmacros.h>

#include "agent/system/board.h"
#include "agent/system/proc.h"
#include "tests/unit/unit.h"

static void lists_of_cores_may_have_gaps(void **state)
{
	(void)state;
	AUTO(vector_deinit) cpu_list cpus = { 0 };
	assert_true(board_parse_cpus("0,2-3", &cpus));
	assert_int_equal(cpus.count, 3);
	assert_memory_equal(cpus.items, ((uint32_t[]){ 0, 2, 3 }), 3 * sizeof(uint32_t));
	const char *bad[] = { "", "0,", "1-", "3-1", "0-99999999", "0 1", "x" };
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		assert_false(board_parse_cpus(bad[i], &cpus));
}

static void only_executable_mappings_are_taken(void **state)
{
	(void)state;
	char maps[] = "1000-2000 r--p 00000000 b3:02 77   /opt/my app (deleted)\n"
		      "2000-5000 r-xp 00001000 b3:02 77   /opt/my app (deleted)\n"
		      "7000-8000 rwxp 00000000 00:00 0 \n"
		      "9000\n";
	char *rest = maps;
	struct mapped_file file;
	assert_true(proc_next_mapping(&rest, &file));
	assert_int_equal(file.start, 0x2000);
	assert_int_equal(file.end, 0x5000);
	assert_int_equal(file.file_offset, 0x1000);
	assert_int_equal(file.device, makedev(0xb3, 2));
	assert_int_equal(file.inode, 77);
	assert_string_equal(file.path, "/opt/my app");
	assert_true(proc_next_mapping(&rest, &file));
	assert_string_equal(file.path, "");
	assert_false(proc_next_mapping(&rest, &file));
}

static void a_name_cannot_confuse_the_fields_after_it(void **state)
{
	(void)state;
	const char *name = "a) Z 1\nTgid: 1";
	assert_int_equal(prctl(PR_SET_NAME, name), 0);
	struct proc_stat stat;
	assert_true(proc_read_stat(getpid(), getpid(), &stat));
	assert_string_equal(stat.name, name);
	assert_false(stat.ended);
	assert_int_equal(stat.parent_pid, getppid());
	assert_int_equal(proc_process_of(getpid()), getpid());
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(lists_of_cores_may_have_gaps),
		cmocka_unit_test(only_executable_mappings_are_taken),
		cmocka_unit_test(a_name_cannot_confuse_the_fields_after_it),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
