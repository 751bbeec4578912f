#include "agent/unwind/infer/code.h"

#include <stdlib.h>

#include "agent/unwind/infer/instruction.h"

#define JUDGED_BYTES 512 // on either side
#define DECISIVE_SCORE 12
#define POOL_REACH 4096 // of a load relative to the pc

bool code_read(struct code *code, uint64_t elf_vaddr, size_t size, uint32_t *out)
{
	size_t at = (size_t)(elf_vaddr % CODE_WINDOW_SIZE);
	if (!code->has_window || code->window_vaddr != elf_vaddr - at) {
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
	*out = 0;
	while (size--)
		*out = *out << 8 | bytes[size];
	return true;
}

/** Most literals are addresses in the file, or distances between them. */
static bool looks_like_literal(uint32_t word)
{
	return word >> 26 == 0 || word >> 26 == 0x3f;
}

/** Roughly the logarithm of how much more common @p word is in A32 code than in Thumb code. */
static int a32_evidence(uint32_t word)
{
	bool always = word >> 28 == CONDITION_ALWAYS;
	if (matches(word, 0x0e000000, 0x0a000000) && word >> 28 != 0xf &&
	    (bits(word, 23, 16) == 0 || bits(word, 23, 16) == 0xff))
		return 4; // a short branch
	if (matches(word, 0x0def0000, 0x01a00000) || matches(word, 0x0fffffd0, 0x012fff10))
		return always ? 6 : 3; // mov, bx, blx
	if (looks_like_literal(word))
		return 0;
	// Thumb's VFP and NEON code, two bytes out of step, reads as A32's.
	if (matches(word, 0xfc000e00, 0xec000a00) || matches(word, 0xfe000000, 0xf2000000) ||
	    matches(word, 0xff100000, 0xf4000000))
		return 0;
	if (always)
		return bits(word, 27, 26) == 3 ? -3 : 3;
	return word >> 28 == 0xf ? -4 : -3;
}

static int a32_evidence_at(struct code *code, uint64_t elf_vaddr)
{
	uint32_t word;
	return code_read(code, elf_vaddr, 4, &word) ? a32_evidence(word) : 0;
}

enum instruction_set code_judge_set(struct code *code, uint64_t elf_vaddr)
{
	if (elf_vaddr % 4)
		return SET_THUMB;
	// Other functions may be in the other set, so the nearest words that settle it count.
	struct code before = { .reader = code->reader };
	int score = 2 * a32_evidence_at(code, elf_vaddr);
	for (unsigned away = 4; away <= JUDGED_BYTES && abs(score) < DECISIVE_SCORE; away += 4)
		score += a32_evidence_at(code, elf_vaddr + away) +
			 a32_evidence_at(&before, elf_vaddr - away);
	return score > 0 ? SET_A32 : SET_THUMB;
}

static bool is_padding(const struct code *code, uint32_t word)
{
	if (code->set == SET_THUMB)
		return (word & 0xffff) == 0xbf00 || (word & 0xffff) == 0x46c0;
	return word == 0xe320f000 || word == 0xe1a00000;
}

bool code_is_pool(struct code *code, uint64_t elf_vaddr)
{
	uint32_t word;
	if (code->set == SET_A64 || !code_read(code, elf_vaddr, 4, &word))
		return false;
	bool padded = is_padding(code, word);
	if (padded)
		elf_vaddr += code_step(code);
	if (code->set == SET_THUMB && word == 0x8000f3af) { // nop.w
		elf_vaddr += 4;
		padded = true;
	}
	if (elf_vaddr % 4 || !code_read(code, elf_vaddr, 4, &word))
		return false;
	if (!padded && !looks_like_literal(word))
		return false;
	for (unsigned away = code_step(code); away <= POOL_REACH; away += code_step(code)) {
		struct instruction instruction;
		if (!instruction_decode(code, elf_vaddr - away, &instruction))
			return false;
		if (instruction.literal_size && instruction.literal_vaddr - elf_vaddr <= 4)
			return true;
	}
	return false;
}
