#include "agent/unwind/exidx.h"

#include "protocol/base/reader.h"

#define ENTRY_SIZE 8
#define CANNOT_UNWIND 1
#define COMPACT_BIT 0x80000000u
#define MAX_EXTRA_WORDS 15
#define FINISH 0xb0

struct opcodes {
	uint8_t bytes[3 + 4 * MAX_EXTRA_WORDS];
	size_t count;
};

/** The "virtual stack pointer" is `base` plus `offset`, and so is each register's slot. */
struct frame {
	unsigned base;
	uint32_t offset;
	uint32_t popped; // a bit for each register
	uint32_t slots[16];
};

/** The address that a 31-bit offset at @p place points to. */
static uint32_t follow(uint64_t place, uint32_t word)
{
	return (uint32_t)place + ((word & ~COMPACT_BIT) | (word << 1 & COMPACT_BIT));
}

/** Finds the last entry that begins at or before the address, and gives its second word. */
static bool find_entry(const struct region *table, uint64_t elf_vaddr, uint64_t *place,
		       uint32_t *word)
{
	bool found = false;
	for (uint64_t low = 0, high = table->size / ENTRY_SIZE; low < high;) {
		uint64_t middle = low + (high - low) / 2, offset = middle * ENTRY_SIZE;
		uint32_t entry[2];
		if (!region_read(table, offset, entry, sizeof(entry)))
			return false;
		if ((follow(table->elf_vaddr + offset, entry[0]) & ~1u) > elf_vaddr) {
			high = middle;
			continue;
		}
		low = middle + 1;
		*place = table->elf_vaddr + offset + 4;
		*word = entry[1];
		found = true;
	}
	return found;
}

static void add_opcodes(struct opcodes *opcodes, uint32_t word, unsigned count)
{
	while (count--)
		opcodes->bytes[opcodes->count++] = (uint8_t)(word >> 8 * count);
}

static bool read_opcodes(struct code_reader *image, uint64_t place, uint32_t word,
			 struct opcodes *out)
{
	if (!(word & COMPACT_BIT) && !image->read(image, place = follow(place, word), &word, 4))
		return false;
	uint32_t extra_words = 0;
	if (!(word & COMPACT_BIT)) {
		// A personality routine. Those of GCC and Clang have a count and opcodes after it.
		if (!image->read(image, place += 4, &word, 4))
			return false;
		extra_words = word >> 24;
		add_opcodes(out, word, 3);
	} else if (word >> 24 == 0x80) {
		add_opcodes(out, word, 3);
	} else if (word >> 24 <= 0x82) {
		extra_words = word >> 16 & 0xff;
		add_opcodes(out, word, 2);
	} else {
		return false;
	}
	for (uint32_t i = 0; i < extra_words; i++) {
		if (i == MAX_EXTRA_WORDS || !image->read(image, place += 4, &word, 4))
			return false;
		add_opcodes(out, word, 4);
	}
	return true;
}

static void pop(struct frame *frame, uint32_t registers)
{
	frame->popped |= registers;
	for (size_t number = 0; number < ARRAY_SIZE(frame->slots); number++) {
		if (registers >> number & 1) {
			frame->slots[number] = frame->offset;
			frame->offset += 4;
		}
	}
}

static uint32_t next_byte(struct reader *reader)
{
	return (uint32_t)reader_le(reader, 1);
}

/** The opcodes from 0xb1 on, most of which skip the registers of a coprocessor. */
static void run_rare_opcode(struct frame *frame, uint32_t opcode, struct reader *reader)
{
	if (opcode == 0xb1)
		pop(frame, next_byte(reader) & 0xf);
	else if (opcode == 0xb2)
		frame->offset += 0x204 + 4 * (uint32_t)reader_varint(reader);
	else if (opcode == 0xb3)
		frame->offset += 8 * ((next_byte(reader) & 0xf) + 1) + 4;
	else if (opcode >= 0xb8 && opcode <= 0xbf)
		frame->offset += 8 * ((opcode & 7) + 1) + 4;
	else if (opcode == 0xc6 || opcode == 0xc8 || opcode == 0xc9)
		frame->offset += 8 * ((next_byte(reader) & 0xf) + 1);
	else if (opcode == 0xc7)
		frame->offset += 4 * (uint32_t)__builtin_popcount(next_byte(reader));
	else if ((opcode & 0xe8) == 0xc0)
		frame->offset += 8 * ((opcode & 7) + 1);
	else
		reader_fail(reader);
}

static void run_opcode(struct frame *frame, uint32_t opcode, struct reader *reader)
{
	if (opcode < 0x80) {
		uint32_t size = 4 * ((opcode & 0x3f) + 1);
		frame->offset += opcode < 0x40 ? size : -size;
	} else if (opcode < 0x90) {
		uint32_t registers = (opcode & 0xf) << 12 | next_byte(reader) << 4;
		if (!registers) // "Refuse to unwind"
			reader_fail(reader);
		pop(frame, registers);
	} else if (opcode < 0xa0) {
		if (frame->popped)
			reader_fail(reader);
		*frame = (struct frame){ .base = opcode & 0xf };
	} else if (opcode < FINISH) {
		pop(frame, ((2u << (opcode & 7)) - 1) << 4 | (opcode & 8 ? 1u << ARM32_LR : 0));
	} else {
		run_rare_opcode(frame, opcode, reader);
	}
}

static struct unwind_rule make_rule(const struct frame *frame)
{
	struct unwind_rule rule = { .kind = RULE_FRAME,
				    .base = (uint8_t)frame->base,
				    .offset = (int32_t)frame->offset,
				    .return_register = ARM32_LR };
	for (size_t i = 0; i < KEPT_COUNT; i++) {
		unsigned number = i == KEPT_RETURN && frame->popped >> ARM32_PC & 1
					  ? ARM32_PC
					  : machine_facts[MACHINE_ARM32].kept[i];
		if (frame->popped >> number & 1) {
			rule.places[i] = PLACE_FROM_BASE;
			rule.slots[i] = (int32_t)frame->slots[number];
		}
	}
	return rule;
}

struct unwind_rule exidx_find_rule(const struct region *table, struct code_reader *image,
				   uint64_t elf_vaddr)
{
	uint64_t place = 0;
	uint32_t word = 0;
	if (!find_entry(table, elf_vaddr, &place, &word) || word == CANNOT_UNWIND)
		return (struct unwind_rule){ .kind = RULE_NONE };
	struct opcodes opcodes = { .count = 0 };
	if (!read_opcodes(image, place, word, &opcodes))
		return (struct unwind_rule){ .kind = RULE_BAD };

	struct frame frame = { .base = ARM32_SP };
	struct reader reader = reader_make(bytes_make(opcodes.bytes, opcodes.count));
	for (uint32_t opcode; reader_remaining(&reader) && (opcode = next_byte(&reader)) != FINISH;)
		run_opcode(&frame, opcode, &reader);
	if (reader_failed(&reader) || frame.popped >> ARM32_SP & 1)
		return (struct unwind_rule){ .kind = RULE_BAD };
	return make_rule(&frame);
}
