/* The vector, the map, the intern table and the arena. */
#include "tests/unit/unit.h"

#include <stdio.h>

#include "protocol/base/intern.h"
#include "protocol/base/map.h"

static int compare_ints(const void *a, const void *b)
{
	return COMPARE(*(const int *)a, *(const int *)b);
}

static void a_vector_keeps_its_items_as_it_grows(void **state)
{
	AUTO(vector_deinit) VECTOR(int) numbers = { 0 };
	vector_sort(&numbers, compare_ints);
	vector_for_each(number, &numbers)
		fail();
	for (int i = 999; i >= 0; i--)
		assert_true(vector_append(&numbers, i));
	vector_sort(&numbers, compare_ints);
	int expected = 0;
	vector_for_each(number, &numbers)
		assert_int_equal(*number, expected++);
	assert_int_equal(expected, 1000);
}

static void resizing_a_vector_adds_zeros(void **state)
{
	AUTO(vector_deinit) VECTOR(int) numbers = { 0 };
	assert_true(vector_append(&numbers, 7) && vector_append(&numbers, 8));
	assert_true(vector_resize(&numbers, 1) && vector_resize(&numbers, 100));
	assert_int_equal(numbers.count, 100);
	assert_memory_equal(numbers.items, (int[100]){ 7 }, sizeof(int[100]));
}

static void a_map_agrees_with_an_array_through_random_changes(void **state)
{
	enum {
		KEYS = 300
	};
	uint64_t model[KEYS] = { 0 }, random = 1;
	AUTO(map_deinit) struct map map = { 0 };
	for (uint64_t step = 1; step <= 5000; step++) {
		uint64_t key = unit_random(&random) % KEYS;
		model[key] = unit_random(&random) % 3 ? step : 0;
		if (model[key])
			assert_true(map_put(&map, key, step));
		else
			map_remove(&map, key);

		size_t present = 0, visited = 0;
		for (key = 0; key < KEYS; key++) {
			assert_int_equal(map_get(&map, key), model[key]);
			present += model[key] != 0;
		}
		map_for_each(entry, &map)
			visited += entry->value == model[entry->key];
		assert_int_equal(visited, present);
		assert_int_equal(map.count, present);
	}
	map_clear(&map);
	assert_null(map_next(&map, NULL));
}

static void interning_numbers_each_key_once_and_never_moves_it(void **state)
{
	AUTO(intern_deinit) struct intern table = { 0 };
	assert_int_equal(intern_find(&table, bytes_from_string("0")), INTERN_NONE);
	assert_int_equal(intern_add(&table, bytes_from_string("0")), 0);
	const char *first = intern_string(&table, 0);
	for (int pass = 0; pass < 2; pass++) {
		for (uint32_t i = 0; i < 10000; i++) {
			char key[16];
			snprintf(key, sizeof(key), "%u", i);
			assert_int_equal(intern_add(&table, bytes_from_string(key)), i);
			assert_int_equal(intern_find(&table, bytes_from_string(key)), i);
			assert_string_equal(intern_string(&table, i), key);
		}
	}
	assert_int_equal(intern_count(&table), 10000);
	assert_ptr_equal(intern_string(&table, 0), first);
}

static void interned_keys_may_be_empty_or_hold_zeros(void **state)
{
	AUTO(intern_deinit) struct intern table = { 0 };
	for (size_t size = 0; size < 20; size++) {
		struct bytes zeros = bytes_make((char[20]){ 0 }, size);
		assert_int_equal(intern_add(&table, zeros), size);
		assert_true(bytes_equal(intern_bytes(&table, (uint32_t)size), zeros));
	}
}

static void arena_allocations_are_aligned_and_apart(void **state)
{
	static const size_t sizes[] = { 1, 7, 8, 4000, 3, MIB, 9, 70000, 1 };
	uint8_t *blocks[ARRAY_SIZE(sizes)];
	AUTO(arena_deinit) struct arena arena = { 0 };
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		blocks[i] = arena_alloc(&arena, sizes[i]);
		assert_int_equal((uintptr_t)blocks[i] % 8, 0);
		memset(blocks[i], (int)i, sizes[i]);
	}
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++)
		assert_true(blocks[i][0] == i && blocks[i][sizes[i] - 1] == i);
	assert_null(arena_alloc(&arena, SIZE_MAX - 3));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_vector_keeps_its_items_as_it_grows),
		cmocka_unit_test(resizing_a_vector_adds_zeros),
		cmocka_unit_test(a_map_agrees_with_an_array_through_random_changes),
		cmocka_unit_test(interning_numbers_each_key_once_and_never_moves_it),
		cmocka_unit_test(interned_keys_may_be_empty_or_hold_zeros),
		cmocka_unit_test(arena_allocations_are_aligned_and_apart),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
