#include "agent/unwind/infer/guess.h"

#include <stdlib.h>

#include "agent/unwind/infer/instruction.h"

#define JUDGED_BYTES 512 // on either side
#define DECISIVE_SCORE 24
#define POOL_REACH 4096 // of a load relative to the pc
#define WIDE_RUN_LIMIT 16

/** Most literals are addresses in the file, or distances between them. */
static bool looks_like_literal(uint32_t word)
{
	return word >> 26 == 0 || word >> 26 == 0x3f;
}

/** About the binary logarithm of how much more common a word is in A32 code than in Thumb code. */
struct evidence {
	uint32_t mask;
	uint32_t pattern;
	int weight;
};

// The first match counts. To Thumb, A32's usual top nibble is a branch or half of a wide
// instruction.
static const struct evidence evidence[] = {
	{ 0xff000000, 0x00000000, 0 },	// literals
	{ 0xffff0000, 0xffff0000, 0 },	//
	{ 0xfe000000, 0xf2000000, -1 }, // NEON, or movw and the like
	{ 0xff100000, 0xf4000000, -1 }, // NEON
	{ 0xfff00000, 0xf5500000, 0 },	// pld
	{ 0xfff00000, 0xf5d00000, 0 },	//
	{ 0xf0000000, 0xf0000000, -6 }, // wide instructions
	{ 0xffff0000, 0xeb000000, 0 },	// bl, or add.w
	{ 0x0eff0000, 0x0a000000, 5 },	// short branches
	{ 0x0eff0000, 0x0aff0000, 7 },	//
	{ 0x0fffffd0, 0x012fff10, 9 },	// bx, blx
	{ 0xff800000, 0xe0000000, 2 },	// and, eor and sub, or a short branch
	{ 0xfc000000, 0xe0000000, 7 },	// arithmetic
	{ 0xff000000, 0xe5000000, 7 },	// loads and stores
	{ 0xffc00000, 0xe9c00000, -5 }, // ldrd, strd
	{ 0xfef00000, 0xeaf00000, 5 },	// long branches backwards
	{ 0xfef00000, 0xea000000, -1 }, // forwards, or and.w and add.w
	{ 0xfe000000, 0xea000000, -4 }, // other wide arithmetic
	{ 0xfc000e00, 0xec000a00, 1 },	// VFP: Thumb's reads alike when it is out of step
	{ 0xfc000000, 0xec000000, -5 }, // Thumb's VFP and NEON
	{ 0xf0000000, 0xe0000000, 0 },	//
	{ 0x0def0000, 0x01a00000, 2 },	// conditional moves
	{ 0x0ff00000, 0x03a00000, 3 },	//
	{ 0x0fa00000, 0x05800000, 1 },	// conditional loads and stores
	{ 0x0c000e00, 0x0c000a00, -1 }, // conditional VFP
	{ 0x0c000000, 0x00000000, -2 }, // conditional arithmetic
	{ 0x00000000, 0x00000000, -4 },
};

static int a32_evidence_at(struct code *code, uint64_t elf_vaddr)
{
	uint32_t word;
	if (!code_read(code, elf_vaddr, 4, &word))
		return 0;
	const struct evidence *entry = evidence;
	while (!matches(word, entry->mask, entry->pattern))
		entry++;
	return entry->weight;
}

enum instruction_set guess_set(struct code *code, uint64_t elf_vaddr)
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

bool guess_is_second_half(struct code *code, uint64_t elf_vaddr)
{
	// What follows a halfword that cannot begin a wide instruction is a beginning.
	unsigned run = 0;
	uint32_t half;
	while (run < WIDE_RUN_LIMIT && code_read(code, elf_vaddr - 2 * (run + 1), 2, &half) &&
	       half >= THUMB_FIRST_WIDE)
		run++;
	return run % 2;
}

static bool is_loaded_from(struct code *code, uint64_t elf_vaddr, uint64_t literal_vaddr)
{
	struct instruction instruction;
	return instruction_decode(code, elf_vaddr, &instruction) &&
	       literal_vaddr - instruction.literal_vaddr < instruction.literal_size;
}

bool guess_is_literal(struct code *code, uint64_t elf_vaddr)
{
	uint32_t word;
	elf_vaddr &= ~(uint64_t)3;
	if (code->set == SET_A64 || !code_read(code, elf_vaddr, 4, &word) ||
	    !looks_like_literal(word))
		return false;
	for (unsigned away = code_step(code); away <= POOL_REACH; away += code_step(code))
		if (is_loaded_from(code, elf_vaddr - away, elf_vaddr))
			return true;
	// Now and then a pool comes first, and the load looks back.
	for (unsigned away = 4; away <= POOL_REACH; away += code_step(code))
		if (is_loaded_from(code, elf_vaddr + away, elf_vaddr))
			return true;
	return false;
}

static bool is_padding(const struct code *code, uint32_t word)
{
	if (code->set == SET_THUMB)
		return (word & 0xffff) == 0xbf00 || (word & 0xffff) == 0x46c0 || word == 0x8000f3af;
	return word == 0xe320f000 || word == 0xe1a00000;
}

bool guess_call_is_last(struct code *code, uint64_t return_vaddr)
{
	uint32_t word;
	if (code->set == SET_A64 || !code_read(code, return_vaddr, 4, &word))
		return false;
	if (is_padding(code, word))
		return true;
	return return_vaddr % 4 == 0 && guess_is_literal(code, return_vaddr);
}
