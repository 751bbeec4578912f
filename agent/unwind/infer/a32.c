/* Decodes A32, where the pc reads as the instruction's address plus 8. */
#include "agent/unwind/infer/instruction.h"

enum {
	OPCODE_SUB = 2,
	OPCODE_ADD = 4,
	OPCODE_MOV = 13,
	OPCODE_MVN = 15
};

static void decode_data(uint32_t word, struct instruction *out)
{
	unsigned opcode = bits(word, 24, 21);
	unsigned base = bits(word, 19, 16);
	unsigned destination = bits(word, 15, 12);
	bool adds = opcode == OPCODE_ADD || opcode == OPCODE_SUB;
	uint32_t immediate = rotate_right(bits(word, 7, 0), 2 * bits(word, 11, 8));
	if (opcode >> 2 == 2) { // comparisons
		if (destination)
			out->flow = FLOW_STOP;
	} else if (bit(word, 25) && adds) {
		instruction_add(out, destination, base, with_sign(immediate, opcode == OPCODE_ADD));
	} else if (bit(word, 25) && (opcode == OPCODE_MOV || opcode == OPCODE_MVN)) {
		instruction_set(out, OPERATION_CONSTANT, destination,
				opcode == OPCODE_MOV ? immediate : ~immediate);
	} else if (matches(word, 0x02000ff0, 0) && adds) {
		instruction_add_index(out, destination, base, bits(word, 3, 0),
				      opcode == OPCODE_ADD ? 1 : -1);
	} else if (matches(word, 0x02000ff0, 0) && opcode == OPCODE_MOV) {
		instruction_add(out, destination, bits(word, 3, 0), 0);
	} else {
		instruction_clobber(out, destination);
	}
}

/** Loads and stores with an immediate offset, of @p count words or else of a part of one. */
static void decode_access(uint64_t pc, uint32_t word, bool load, uint32_t magnitude, unsigned count,
			  struct instruction *out)
{
	unsigned base = bits(word, 19, 16);
	unsigned first = bits(word, 15, 12);
	int32_t offset = with_sign(magnitude, bit(word, 23));
	bool before = bit(word, 24);
	if (base == ARM32_PC && load && count) {
		instruction_literal(out, displace(pc, offset), 4 * count);
		instruction_set(out, OPERATION_LOAD_LITERAL, first, 0);
		if (count == 2)
			instruction_clobber(out, first | 1);
		return;
	}
	instruction_access(out, load, base, before ? offset : 0,
			   !before || bit(word, 21) ? offset : 0);
	for (unsigned i = 0; i < count; i++)
		instruction_move(out, first | i);
	if (load && !count)
		instruction_clobber(out, first);
}

static void decode_indexed(uint32_t word, bool load, unsigned count, struct instruction *out)
{
	if (load)
		instruction_clobber(out, bits(word, 15, 12));
	if (load && count == 2)
		instruction_clobber(out, bits(word, 15, 12) | 1);
	if (!bit(word, 24) || bit(word, 21))
		instruction_clobber(out, bits(word, 19, 16));
}

/** Halfwords, signed bytes and pairs. */
static void decode_extra_access(uint64_t pc, uint32_t word, struct instruction *out)
{
	bool pair = !bit(word, 20) && bit(word, 6);
	bool load = pair ? !bit(word, 5) : bit(word, 20);
	if (bit(word, 22))
		decode_access(pc, word, load, bits(word, 11, 8) << 4 | bits(word, 3, 0),
			      pair ? 2 : 0, out);
	else
		decode_indexed(word, load, pair ? 2 : 0, out);
}

static void decode_miscellaneous(uint32_t word, struct instruction *out)
{
	uint32_t half = bits(word, 19, 16) << 12 | bits(word, 11, 0);
	if (matches(word, 0x0fffffff, 0x012fff1e))
		instruction_return(out, ARM32_LR);
	else if (matches(word, 0x0ffffff0, 0x012fff10)) // bx
		out->flow = FLOW_JUMP;
	else if (matches(word, 0x0ffffff0, 0x012fff30)) // blx
		out->flow = FLOW_CALL;
	else if (matches(word, 0x0ff000f0, 0x01200070)) // bkpt
		out->flow = FLOW_STOP;
	else if (matches(word, 0x0fb00000, 0x03000000)) // movw, movt
		instruction_set(out, bit(word, 22) ? OPERATION_SET_TOP : OPERATION_CONSTANT,
				bits(word, 15, 12), half);
	else if (matches(word, 0x02000090, 0x00000080)) // multiplications of halfwords
		instruction_clobber(out, bits(word, 19, 16));
	else if (bits(word, 15, 12) != ARM32_PC) // but for hints and msr
		instruction_clobber(out, bits(word, 15, 12));
}

static void decode_multiplication(uint32_t word, struct instruction *out)
{
	if (!bit(word, 24)) // but for ldrex and strex
		instruction_clobber(out, bits(word, 19, 16));
	if (bit(word, 23) && bits(word, 15, 12) != ARM32_PC)
		instruction_clobber(out, bits(word, 15, 12));
}

static void decode_media(uint32_t word, struct instruction *out)
{
	if (matches(word, 0x0ff000f0, 0x07f000f0)) // udf
		out->flow = FLOW_STOP;
	else if (matches(word, 0x0f800000, 0x07000000)) // multiplications and divisions
		instruction_clobber(out, bits(word, 19, 16));
	else
		instruction_clobber(out, bits(word, 15, 12));
}

/** GCC's and Clang's tables both begin right after the jump and its default branch, if any. */
static bool decode_switch(struct code *code, uint64_t pc, uint32_t word, struct instruction *out)
{
	bool from_pc = bits(word, 19, 16) == ARM32_PC;
	uint64_t table = from_pc ? pc : pc - 4;
	uint32_t entry;
	if (matches(word, 0x0ffff070, 0x008ff000)) // add pc, pc, rm, lsl #n; memcpy has no shift
		instruction_go(out, FLOW_SWITCH, table);
	else if (matches(word, 0x0ff0fff0, 0x0790f100)) // ldr pc, [rn, rm, lsl #2]
		instruction_go(out, FLOW_SWITCH, code_read(code, table, 4, &entry) ? entry : 0);
	else if (matches(word, 0x0ff0fff0, 0x0080f000) && !from_pc) // add pc, rn, rm
		instruction_go(out, FLOW_SWITCH,
			       code_read(code, table, 4, &entry) ? (uint32_t)(table + entry) : 0);
	return out->flow == FLOW_SWITCH;
}

static void decode_unconditional(uint32_t word, struct instruction *out)
{
	if (matches(word, 0x0e000000, 0x0a000000)) // blx
		out->flow = FLOW_CALL;
	else if (matches(word, 0x0f100000, 0x04000000))
		instruction_elements(out, word);
	else if (bits(word, 27, 24) < 2 || bits(word, 27, 25) == 4 || bits(word, 27, 24) == 0xf)
		out->flow = FLOW_STOP;
}

bool a32_decode(struct code *code, uint64_t elf_vaddr, struct instruction *out)
{
	uint32_t word;
	if (!code_read(code, elf_vaddr, 4, &word))
		return false;
	uint64_t pc = elf_vaddr + 8;
	if (word >> 28 == 0xf) {
		decode_unconditional(word, out);
		return true;
	}
	out->condition = (uint8_t)(word >> 28);
	if (decode_switch(code, pc, word, out))
		return true;
	if (matches(word, 0x0e0000f0, 0x00000090))
		decode_multiplication(word, out);
	else if (matches(word, 0x0e000090, 0x00000090))
		decode_extra_access(pc, word, out);
	else if (matches(word, 0x0d900000, 0x01000000))
		decode_miscellaneous(word, out);
	else if (matches(word, 0x0c000000, 0x00000000))
		decode_data(word, out);
	else if (matches(word, 0x0e000000, 0x04000000))
		decode_access(pc, word, bit(word, 20), bits(word, 11, 0), !bit(word, 22), out);
	else if (matches(word, 0x0e000010, 0x06000000))
		decode_indexed(word, bit(word, 20), 1, out);
	else if (matches(word, 0x0e000010, 0x06000010))
		decode_media(word, out);
	else if (matches(word, 0x0e400000, 0x08000000))
		instruction_multiple(out, bit(word, 20), bits(word, 19, 16), bits(word, 15, 0),
				     bit(word, 23), bit(word, 24), bit(word, 21));
	else if (matches(word, 0x0e400000, 0x08400000)) // the kernel's forms of the same
		out->flow = FLOW_STOP;
	else if (matches(word, 0x0e000000, 0x0a000000))
		instruction_go(out, bit(word, 24) ? FLOW_CALL : FLOW_BRANCH,
			       displace(pc, 4 * sign_extend(bits(word, 23, 0), 24)));
	else if (matches(word, 0x0f000000, 0x0f000000)) // svc
		instruction_clobber(out, 0);
	else
		instruction_coprocessor(out, word, pc);
	return true;
}
