/* Bare code, read as Arm, Thumb and AArch64. */
#include "agent/unwind/infer/infer.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(fuzz_image_deinit) struct fuzz_image image;
	fuzz_image_init(&image, data, size);
	for (unsigned i = 0; i < FUZZ_PROBES; i++) {
		enum machine machine = i % 5 ? MACHINE_ARM32 : MACHINE_ARM64;
		struct unwind_rule rule;
		if (infer_rule(machine, &image.code, fuzz_point(0, size, i), &rule))
			fuzz_check_rule(rule);
	}
	return 0;
}
