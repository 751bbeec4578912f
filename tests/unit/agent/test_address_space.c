#include "agent/tasks/address_space.h"
#include "agent/tasks/images.h"
#include "tests/unit/unit.h"

enum {
	PAGES = 64,
	IMAGES = 4
};

/** Maps at random, and compares each page with a plain array. */
static void later_mappings_cover_earlier_ones(void **state)
{
	(void)state;
	struct images *images;
	assert_ok(images_create(&images));
	struct image *choices[IMAGES] = { NULL };
	for (uint64_t i = 1; i < IMAGES; i++)
		choices[i] = images_anonymous(images, i);
	struct address_space space = { 0 };
	struct mapping model[PAGES] = { 0 };
	unsigned seed = 1;

	for (int round = 0; round < 2000; round++) {
		uint64_t start = (unsigned)rand_r(&seed) % PAGES;
		uint64_t end = start + 1 + (unsigned)rand_r(&seed) % 12;
		end = MIN(end, (uint64_t)PAGES);
		struct mapping mapping = { start, end, (unsigned)rand_r(&seed) % 3,
					   choices[rand_r(&seed) % IMAGES] };
		assert_true(address_space_map(&space, mapping));
		for (uint64_t page = start; page < end; page++)
			model[page] = mapping;
		for (uint64_t page = 0; page < PAGES; page++) {
			const struct mapping *found = address_space_find(&space, page);
			assert_int_equal(found != NULL, model[page].end != 0);
			if (found)
				assert_ptr_equal(found->image, model[page].image);
			if (found && found->image)
				assert_int_equal(page - found->start + found->file_offset,
						 page - model[page].start +
							 model[page].file_offset);
		}
	}
	address_space_deinit(&space);
	for (int i = 1; i < IMAGES; i++) {
		assert_int_equal(choices[i]->references, 1);
		image_release(choices[i]);
	}
	images_destroy(images);
}

static void a_version_stands_for_what_addresses_mean(void **state)
{
	(void)state;
	struct images *images;
	assert_ok(images_create(&images));
	struct address_space parent = { 0 }, child = { 0 }, later = { 0 };
	struct mapping file = { 0x1000, 0x3000, 0, images_kernel(images) };
	assert_true(address_space_map(&parent, file));
	assert_true(address_space_copy(&child, &parent));
	assert_true(address_space_map(&child, file));
	assert_int_equal(child.version, parent.version);

	assert_true(address_space_map(&child, (struct mapping){ 0x5000, 0x6000, 0, NULL }));
	assert_int_not_equal(child.version, parent.version);
	assert_true(address_space_copy(&later, &child));
	assert_int_not_equal(later.version, child.version);
	address_space_deinit(&parent);
	address_space_deinit(&child);
	address_space_deinit(&later);
	images_destroy(images);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(later_mappings_cover_earlier_ones),
		cmocka_unit_test(a_version_stands_for_what_addresses_mean),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
