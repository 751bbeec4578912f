/* An ELF file's headers, notes and code hash. */
#include "protocol/elf/identity.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_CLOSE int fd = fuzz_open(data, size);
	struct identity identity;
	bool is_known = fuzz_ok(identity_read(fd, &identity));
	fuzz_require(is_known == (identity.kind != IDENTITY_NONE) &&
		     identity.size <= IDENTITY_MAX_SIZE);
	return 0;
}
