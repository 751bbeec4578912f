#include "gui-bridge/symbols/demangle.h"
#include "gui-bridge/symbols/dwarf/source_path.h"
#include "tests/unit/unit.h"

static void cpp_and_rust_names_are_demangled(void **state)
{
	(void)state;
	static const char *const names[][2] = {
		{ "_ZNK4shop6Basket5totalEv", "shop::Basket::total" },
		{ "_ZN4shop3sumIiEET_S1_", "shop::sum<int>" },
		{ "_ZN12_GLOBAL__N_14spinEi.cold", "(anonymous namespace)::spin" },
		{ "_Znwm@plt", "operator new@plt" },
		{ "_ZN4shop6basket5total17h0123456789abcdefE", "shop::basket::total" },
		{ "_ZN4shop4spin17h0123456789abcdefE.llvm.1234", "shop::spin" },
		{ "_ZN4shop15Basket$LT$T$GT$3add17h0123456789abcdefE", "shop::Basket<T>::add" },
		{ "_RNvNtCs1234_4shop6basket5total", "shop::basket::total" },
		{ "_RINvCs1234_4shop3summEB2_", "shop::sum::<u32>" },
	};
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		AUTO(buffer_deinit) struct buffer out = { 0 };
		assert_true(demangle_put(&out, names[i][0]));
		assert_string_equal(buffer_string(&out), names[i][1]);
	}
}

static void other_names_leave_the_output_alone(void **state)
{
	(void)state;
	static const char *const names[] = { "main", "i", "", "_Z", "_ZN4shop9x", "_RNvC4shop9x" };
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		AUTO(buffer_deinit) struct buffer out = { 0 };
		buffer_put_string(&out, "kept");
		assert_false(demangle_put(&out, names[i]));
		assert_string_equal(buffer_string(&out), "kept");
	}
}

/** Each template argument is a pair of the one before it. */
static bool demangle_doubling(int times)
{
	AUTO(buffer_deinit) struct buffer name = { 0 };
	AUTO(buffer_deinit) struct buffer out = { 0 };
	buffer_put_string(&name, "_Z1fI1pIiiE");
	for (int i = 1; i <= times; i++) {
		char last = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[i];
		buffer_printf(&name, "S0_IS%c_S%c_E", last, last);
	}
	buffer_put_string(&name, "Evv");
	return demangle_put(&out, buffer_string(&name));
}

static void a_name_that_would_fill_the_memory_stays_mangled(void **state)
{
	(void)state;
	assert_true(demangle_doubling(5));
	assert_false(demangle_doubling(35));
}

static void a_source_file_has_one_spelling(void **state)
{
	(void)state;
	static const char *const paths[][3] = {
		{ "/build", "src/a.c", "/build/src/a.c" },
		{ "/build", "/usr/include/a.h", "/usr/include/a.h" },
		{ "/build/out/", "..//src/./a.c", "/build/src/a.c" },
		{ "./malloc", "../sysdeps/a.h", "sysdeps/a.h" },
		{ "out", "../../../a.c", "../../a.c" },
		{ "/out", "../../a.c", "/a.c" },
		{ NULL, "a.c", "a.c" },
	};
	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		AUTO(buffer_deinit) struct buffer out = { 0 };
		source_path_join(&out, paths[i][0]);
		source_path_join(&out, paths[i][1]);
		assert_string_equal(buffer_string(&out), paths[i][2]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(cpp_and_rust_names_are_demangled),
		cmocka_unit_test(other_names_leave_the_output_alone),
		cmocka_unit_test(a_name_that_would_fill_the_memory_stays_mangled),
		cmocka_unit_test(a_source_file_has_one_spelling),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
