/* A bare .eh_frame or .debug_frame, as a host sends one. It is read as both, for each machine. */
#include "agent/unwind/cfi/program.h"
#include "agent/unwind/cfi/table.h"
#include "tests/fuzz/fuzz.h"

static void probe(struct region region, bool is_eh_frame, enum machine machine)
{
	AUTO(cfi_table_deinit)
	struct cfi_table table = { .section = { region, is_eh_frame,
						machine_facts[machine].word_size } };
	struct fde listed = { 0 }, found;
	uint64_t offset = 0;
	for (unsigned i = 0;
	     i < FUZZ_PROBES && cfi_read_entry(&table.section, &offset, &listed) != CFI_END; i++) {
		uint64_t last = listed.elf_vaddr + listed.size - 1;
		if (cfi_table_find(&table, last, &found))
			fuzz_check_rule(cfi_make_rule(&table.section, &found, machine, last));
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(fuzz_image_deinit) struct fuzz_image image;
	fuzz_image_init(&image, data, size);
	image.region.elf_vaddr = MIB; // Code comes before its .eh_frame.
	for (enum machine machine = 0; machine < MACHINE_COUNT; machine++) {
		probe(image.region, true, machine);
		probe(image.region, false, machine);
	}
	return 0;
}
