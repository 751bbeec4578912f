/*
 * Decodes Thumb-2, where the pc reads as the instruction's address plus 4. A wide instruction is
 * taken as one word with its first half on top.
 */
#include "agent/unwind/infer/instruction.h"

enum {
	OPCODE_ORR = 2,
	OPCODE_ORN = 3,
	OPCODE_ADD = 8,
	OPCODE_SUB = 13
};

static uint64_t aligned(uint64_t pc)
{
	return pc & ~(uint64_t)3;
}

static void load_literal(struct instruction *out, unsigned destination, uint64_t pc, int32_t offset)
{
	instruction_literal(out, displace(aligned(pc), offset), 4);
	instruction_set(out, OPERATION_LOAD_LITERAL, destination, 0);
}

/** GCC's largest switches add an entry to the address of their table, which follows the bx. */
static void decode_bx(struct code *code, uint64_t pc, unsigned number, struct instruction *out)
{
	uint32_t before;
	uint32_t entry;
	if (code_read(code, pc - 6, 2, &before) && matches(before, 0xff00, 0x4400) &&
	    (bits(before, 7, 7) << 3 | bits(before, 2, 0)) == number &&
	    bits(before, 6, 3) != ARM32_PC && code_read(code, aligned(pc), 4, &entry))
		instruction_go(out, FLOW_SWITCH, (uint32_t)(aligned(pc) + entry) & ~1u);
	else if (number == ARM32_LR || number == ARM32_PC) // the latter begins a stub
		instruction_return(out, ARM32_LR);
	else
		out->flow = FLOW_JUMP;
}

static void decode_high_registers(struct code *code, uint64_t pc, uint32_t half,
				  struct instruction *out)
{
	unsigned destination = bits(half, 7, 7) << 3 | bits(half, 2, 0);
	unsigned source = bits(half, 6, 3);
	if (bits(half, 9, 8) == 0)
		instruction_add_index(out, destination, destination, source, 1);
	else if (bits(half, 9, 8) == 2)
		instruction_add(out, destination, source, 0);
	else if (bits(half, 9, 8) == 3 && bits(half, 2, 0))
		out->flow = FLOW_STOP;
	else if (bits(half, 9, 7) == 7) // blx
		out->flow = FLOW_CALL;
	else if (bits(half, 9, 7) == 6)
		decode_bx(code, pc, source, out);
}

static void decode_miscellaneous(uint64_t pc, uint32_t half, struct instruction *out)
{
	uint32_t list = bits(half, 7, 0);
	if (matches(half, 0xff00, 0xb000))
		instruction_add(out, ARM32_SP, ARM32_SP,
				with_sign(4 * bits(half, 6, 0), !bit(half, 7)));
	else if (matches(half, 0xf500, 0xb100)) // cbz, cbnz
		instruction_go(out, FLOW_FORK,
			       pc + (bits(half, 9, 9) << 6 | bits(half, 7, 3) << 1));
	else if (matches(half, 0xfe00, 0xb400)) // push
		instruction_multiple(out, false, ARM32_SP, list | bits(half, 8, 8) << ARM32_LR,
				     false, true, true);
	else if (matches(half, 0xfe00, 0xbc00)) // pop
		instruction_multiple(out, true, ARM32_SP, list | bits(half, 8, 8) << ARM32_PC, true,
				     false, true);
	else if (matches(half, 0xf700, 0xb200)) // extensions and reversals
		instruction_clobber(out, bits(half, 2, 0));
	else if (matches(half, 0xff00, 0xbf00)) // it, or a hint
		out->it_state = (uint8_t)(bits(half, 3, 0) ? list : 0);
	else
		out->flow = FLOW_STOP;
}

static void decode_narrow(struct code *code, uint64_t pc, uint32_t half, struct instruction *out)
{
	unsigned low = bits(half, 2, 0);
	unsigned middle = bits(half, 5, 3);
	unsigned high = bits(half, 10, 8);
	uint32_t byte = bits(half, 7, 0);
	bool load = bit(half, 11);
	if (half == 0 || matches(half, 0xff00, 0xde00)) { // data rather than movs r0, r0; udf
		out->flow = FLOW_STOP;
	} else if (matches(half, 0xfc00, 0x1c00)) { // adds, subs
		instruction_add(out, low, middle, with_sign(bits(half, 8, 6), !bit(half, 9)));
	} else if (matches(half, 0xf800, 0x2000)) { // movs
		instruction_set(out, OPERATION_CONSTANT, high, byte);
	} else if (matches(half, 0xf000, 0x3000)) { // adds, subs
		instruction_add(out, high, high, with_sign(byte, !bit(half, 11)));
	} else if (matches(half, 0xf800, 0x2800) || matches(half, 0xff80, 0x4280) ||
		   matches(half, 0xffc0, 0x4200)) { // cmp, cmn, tst
		return;
	} else if (half < 0x4400) { // other arithmetic
		instruction_clobber(out, low);
	} else if (half < 0x4800) {
		decode_high_registers(code, pc, half, out);
	} else if (half < 0x5000) {
		load_literal(out, high, pc, 4 * (int32_t)byte);
	} else if (matches(half, 0xf000, 0x6000)) { // ldr, str
		instruction_access(out, load, middle, 4 * (int32_t)bits(half, 10, 6), 0);
		instruction_move(out, low);
	} else if (half < 0x9000) { // of parts of words, or indexed
		if (load || matches(half, 0xfe00, 0x5600))
			instruction_clobber(out, low);
	} else if (half < 0xa000) { // ldr, str
		instruction_access(out, load, ARM32_SP, 4 * (int32_t)byte, 0);
		instruction_move(out, high);
	} else if (half < 0xb000) { // adr, add
		instruction_add(out, high, bit(half, 11) ? ARM32_SP : ARM32_PC, 4 * (int32_t)byte);
	} else if (half < 0xc000) {
		decode_miscellaneous(pc, half, out);
	} else if (half < 0xd000) {
		instruction_multiple(out, load, high, byte, true, false, !load || !bit(byte, high));
	} else if (half < 0xde00) {
		out->condition = (uint8_t)bits(half, 11, 8);
		instruction_go(out, FLOW_BRANCH, displace(pc, 2 * sign_extend(byte, 8)));
	} else if (half < 0xe000) { // svc
		instruction_clobber(out, 0);
	} else {
		instruction_go(out, FLOW_BRANCH,
			       displace(pc, 2 * sign_extend(bits(half, 10, 0), 11)));
	}
}

static void decode_pair(struct code *code, uint64_t pc, uint32_t word, struct instruction *out)
{
	unsigned base = bits(word, 19, 16);
	int32_t offset = with_sign(4 * bits(word, 7, 0), bit(word, 23));
	uint32_t entry;
	if (matches(word, 0xfff0ffe0, 0xe8d0f000)) { // tbb, tbh
		bool found = base == ARM32_PC && code_read(code, pc, 1u << bit(word, 4), &entry);
		instruction_go(out, FLOW_SWITCH, found ? pc + 2 * entry : 0);
	} else if (!bit(word, 24) && !bit(word, 21)) { // ldrex and strex
		if (bit(word, 20))
			instruction_clobber(out, bits(word, 15, 12));
	} else {
		instruction_access(out, bit(word, 20), base, bit(word, 24) ? offset : 0,
				   bit(word, 21) ? offset : 0);
		instruction_move(out, bits(word, 15, 12));
		instruction_move(out, bits(word, 11, 8));
		if (base == ARM32_PC)
			instruction_literal(out, displace(aligned(pc), offset), 8);
	}
}

static void decode_single(uint64_t pc, uint32_t word, struct instruction *out)
{
	unsigned base = bits(word, 19, 16);
	unsigned number = bits(word, 15, 12);
	bool load = bit(word, 20);
	bool whole = bits(word, 22, 21) == 2;
	int32_t offset = with_sign(bits(word, 7, 0), bit(word, 9));
	if (bits(word, 22, 21) == 3 || (whole && bit(word, 24))) {
		out->flow = FLOW_STOP;
		return;
	}
	if (base == ARM32_PC && load && whole) {
		load_literal(out, number, pc, with_sign(bits(word, 11, 0), bit(word, 23)));
		return;
	}
	if (bit(word, 23))
		instruction_access(out, load, base, (int32_t)bits(word, 11, 0), 0);
	else if (bit(word, 11))
		instruction_access(out, load, base, bit(word, 10) ? offset : 0,
				   bit(word, 8) ? offset : 0);
	if (whole && out->operation != OPERATION_NONE)
		instruction_move(out, number);
	else if (load && (whole || number != ARM32_PC)) // but for pld
		instruction_clobber(out, number);
}

static uint32_t twelve_bits(uint32_t word)
{
	return bits(word, 26, 26) << 11 | bits(word, 14, 12) << 8 | bits(word, 7, 0);
}

static uint32_t modified_immediate(uint32_t word)
{
	static const uint32_t repetitions[] = { 1, 0x00010001, 0x01000100, 0x01010101 };
	uint32_t field = twelve_bits(word);
	if (field >> 10 == 0)
		return bits(field, 7, 0) * repetitions[field >> 8];
	return rotate_right(0x80 | bits(field, 6, 0), field >> 7);
}

/** With a modified immediate or a shifted register. */
static void decode_data(uint32_t word, bool immediate, struct instruction *out)
{
	unsigned opcode = bits(word, 24, 21);
	unsigned base = bits(word, 19, 16);
	unsigned destination = bits(word, 11, 8);
	bool adds = opcode == OPCODE_ADD || opcode == OPCODE_SUB;
	bool moves = base == ARM32_PC && opcode == OPCODE_ORR;
	bool unshifted = !immediate && matches(word, 0x70f0, 0);
	uint32_t value = modified_immediate(word);
	if (destination == ARM32_PC) // comparisons
		return;
	if (immediate && adds)
		instruction_add(out, destination, base, with_sign(value, opcode == OPCODE_ADD));
	else if (immediate && (moves || (base == ARM32_PC && opcode == OPCODE_ORN)))
		instruction_set(out, OPERATION_CONSTANT, destination, moves ? value : ~value);
	else if (unshifted && adds)
		instruction_add_index(out, destination, base, bits(word, 3, 0),
				      opcode == OPCODE_ADD ? 1 : -1);
	else if (unshifted && moves)
		instruction_add(out, destination, bits(word, 3, 0), 0);
	else
		instruction_clobber(out, destination);
}

static void decode_plain_immediate(uint32_t word, struct instruction *out)
{
	unsigned base = bits(word, 19, 16);
	unsigned destination = bits(word, 11, 8);
	unsigned opcode = bits(word, 24, 20);
	if (opcode == 0 || opcode == 10) // addw, subw
		instruction_add(out, destination, base, with_sign(twelve_bits(word), opcode == 0));
	else if (opcode == 4 || opcode == 12) // movw, movt
		instruction_set(out, opcode == 4 ? OPERATION_CONSTANT : OPERATION_SET_TOP,
				destination, base << 12 | twelve_bits(word));
	else
		instruction_clobber(out, destination);
}

static void decode_control(uint64_t pc, uint32_t word, struct instruction *out)
{
	uint32_t sign = bit(word, 26);
	uint32_t j1 = bit(word, 13);
	uint32_t j2 = bit(word, 11);
	if (bit(word, 14)) { // bl, blx
		out->flow = FLOW_CALL;
	} else if (bit(word, 12)) {
		uint32_t halves = sign << 23 | (j1 ^ sign ^ 1) << 22 | (j2 ^ sign ^ 1) << 21 |
				  bits(word, 25, 16) << 11 | bits(word, 10, 0);
		instruction_go(out, FLOW_BRANCH, displace(pc, 2 * sign_extend(halves, 24)));
	} else if (bits(word, 25, 22) < CONDITION_ALWAYS) {
		uint32_t halves = sign << 19 | j2 << 18 | j1 << 17 | bits(word, 21, 16) << 11 |
				  bits(word, 10, 0);
		out->condition = (uint8_t)bits(word, 25, 22);
		instruction_go(out, FLOW_BRANCH, displace(pc, 2 * sign_extend(halves, 20)));
	} else if (sign) { // udf and others, but not hints and barriers
		out->flow = FLOW_STOP;
	}
}

static void decode_wide(struct code *code, uint64_t pc, uint32_t word, struct instruction *out)
{
	uint32_t entry;
	if (matches(word, 0xfff0fff0, 0xf850f020)) // ldr pc, [rn, rm, lsl #2], before its table
		instruction_go(out, FLOW_SWITCH,
			       code_read(code, aligned(pc + 2), 4, &entry) ? entry & ~1u : 0);
	else if (matches(word, 0xfe400000, 0xe8000000) && bit(word, 23) != bit(word, 24))
		instruction_multiple(out, bit(word, 20), bits(word, 19, 16), bits(word, 15, 0),
				     bit(word, 23), bit(word, 24), bit(word, 21));
	else if (matches(word, 0xfe400000, 0xe8400000))
		decode_pair(code, pc, word, out);
	else if (matches(word, 0xfe008000, 0xea000000))
		decode_data(word, false, out);
	else if (matches(word, 0xec000000, 0xec000000))
		instruction_coprocessor(out, word, aligned(pc));
	else if (matches(word, 0xfa008000, 0xf0000000))
		decode_data(word, true, out);
	else if (matches(word, 0xfa008000, 0xf2000000))
		decode_plain_immediate(word, out);
	else if (matches(word, 0xf8008000, 0xf0008000))
		decode_control(pc, word, out);
	else if (matches(word, 0xff100000, 0xf9000000))
		instruction_elements(out, word);
	else if (matches(word, 0xfe000000, 0xf8000000))
		decode_single(pc, word, out);
	else if (matches(word, 0xff800000, 0xfb800000) && bits(word, 15, 12) != ARM32_PC)
		out->clobbered = 1u << bits(word, 15, 12) | 1u << bits(word, 11, 8); // long results
	else if (matches(word, 0xfe000000, 0xfa000000))
		instruction_clobber(out, bits(word, 11, 8));
	else
		out->flow = FLOW_STOP;
}

bool thumb_decode(struct code *code, uint64_t elf_vaddr, struct instruction *out)
{
	uint32_t first;
	uint32_t second;
	if (!code_read(code, elf_vaddr, 2, &first))
		return false;
	if (first < THUMB_FIRST_WIDE) {
		out->size = 2;
		decode_narrow(code, elf_vaddr + 4, first, out);
		return true;
	}
	if (!code_read(code, elf_vaddr + 2, 2, &second))
		return false;
	decode_wide(code, elf_vaddr + 4, first << 16 | second, out);
	return true;
}
