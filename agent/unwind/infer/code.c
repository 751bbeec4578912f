#include "agent/unwind/infer/code.h"

#define READ_LIMIT 100000

bool code_read(struct code *code, uint64_t elf_vaddr, size_t size, uint32_t *out)
{
	size_t at = (size_t)(elf_vaddr % CODE_WINDOW_SIZE);
	if (code->reads == READ_LIMIT)
		return false;
	if (code->reads++ == 0 || code->window_vaddr != elf_vaddr - at) {
		code->window_vaddr = elf_vaddr - at;
		code->has_window = code->reader->read(code->reader, code->window_vaddr,
						      code->window, CODE_WINDOW_SIZE);
	}
	uint8_t alone[4];
	const uint8_t *bytes = code->window + at;
	if (!code->has_window || at + size > CODE_WINDOW_SIZE) {
		if (!code->reader->read(code->reader, elf_vaddr, alone, size))
			return false;
		bytes = alone;
	}
	*out = bytes[0];
	if (size >= 2)
		*out |= (uint32_t)bytes[1] << 8;
	if (size == 4)
		*out |= (uint32_t)bytes[2] << 16 | (uint32_t)bytes[3] << 24;
	return true;
}
