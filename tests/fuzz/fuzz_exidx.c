/* A bare .ARM.exidx, which is also the image that its entries point into. */
#include "agent/unwind/exidx.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(fuzz_image_deinit) struct fuzz_image image;
	fuzz_image_init(&image, data, size);
	for (unsigned i = 0; i < FUZZ_PROBES; i++) {
		struct region table = image.region;
		table.elf_vaddr = i % 2 ? 0 : 2 * KIB; // Code comes before its table.
		fuzz_check_rule(
			exidx_find_rule(&table, &image.code, fuzz_point(0, 2 * KIB, i).address));
	}
	return 0;
}
