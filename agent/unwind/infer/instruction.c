#include "agent/unwind/infer/instruction.h"

/** In 32-bit code, whatever writes the pc is a jump. */
static void classify_write_to_pc(struct instruction *out)
{
	bool loads_pc = out->operation == OPERATION_LOAD && out->moved_count &&
			out->moved[out->moved_count - 1] == ARM32_PC;
	bool sets_pc = out->destination == ARM32_PC;
	bool pops = loads_pc && (out->base == ARM32_SP || out->moved_count > 1);
	bool moves_link = sets_pc && out->operation == OPERATION_ADD && out->base == ARM32_LR;
	bool ends_plt_stub = loads_pc && out->base == ARM32_IP;
	bool ends_veneer = sets_pc && out->operation == OPERATION_LOAD_LITERAL;
	if (pops || moves_link)
		instruction_return(out, ARM32_PC);
	else if (ends_plt_stub || ends_veneer)
		instruction_return(out, ARM32_LR);
	else if (loads_pc || sets_pc || bit(out->clobbered, ARM32_PC))
		out->flow = FLOW_JUMP;
}

bool instruction_decode(struct code *code, uint64_t elf_vaddr, struct instruction *out)
{
	*out = (struct instruction){
		.size = 4,
		.condition = CONDITION_ALWAYS,
		.destination = NO_REGISTER,
	};
	if (code->set == SET_A64)
		return a64_decode(code, elf_vaddr, out);
	if (!(code->set == SET_A32 ? a32_decode : thumb_decode)(code, elf_vaddr, out))
		return false;
	if (out->flow == FLOW_NEXT)
		classify_write_to_pc(out);
	return true;
}

void instruction_clobber(struct instruction *out, unsigned number)
{
	if (number != NO_REGISTER)
		out->clobbered |= 1u << number;
}

void instruction_set(struct instruction *out, enum operation operation, unsigned destination,
		     uint32_t immediate)
{
	out->operation = (uint8_t)(destination == NO_REGISTER ? OPERATION_NONE : operation);
	out->destination = (uint8_t)destination;
	out->immediate = (int32_t)immediate;
}

void instruction_add(struct instruction *out, unsigned destination, unsigned base, int32_t addend)
{
	instruction_set(out, OPERATION_ADD, destination, (uint32_t)addend);
	out->base = (uint8_t)base;
}

void instruction_add_index(struct instruction *out, unsigned destination, unsigned base,
			   unsigned index, int32_t scale)
{
	instruction_set(out, OPERATION_ADD_INDEX, destination, (uint32_t)scale);
	out->base = (uint8_t)base;
	out->index = (uint8_t)index;
}

void instruction_go(struct instruction *out, enum flow flow, uint64_t target)
{
	out->flow = (uint8_t)flow;
	out->target = target;
}

void instruction_return(struct instruction *out, unsigned via)
{
	out->flow = FLOW_RETURN;
	out->via = (uint8_t)via;
}

void instruction_literal(struct instruction *out, uint64_t elf_vaddr, unsigned size)
{
	out->literal_vaddr = elf_vaddr;
	out->literal_size = (uint8_t)size;
}

void instruction_access(struct instruction *out, bool load, unsigned base, int32_t offset,
			int32_t write_back)
{
	out->operation = load ? OPERATION_LOAD : OPERATION_STORE;
	out->base = (uint8_t)base;
	out->immediate = offset;
	out->write_back = write_back;
}

void instruction_move(struct instruction *out, unsigned number)
{
	out->moved[out->moved_count++] = (uint8_t)number;
}

void instruction_multiple(struct instruction *out, bool load, unsigned base, uint32_t list,
			  bool upwards, bool before, bool write_back)
{
	for (unsigned number = 0; number <= ARM32_PC; number++)
		if (bit(list, number))
			instruction_move(out, number);
	int32_t span = with_sign(4u * out->moved_count, upwards);
	int32_t lowest = (upwards ? 0 : span) + (upwards == before ? 4 : 0);
	instruction_access(out, load, base, lowest, write_back ? span : 0);
	if (!list || base == ARM32_PC)
		out->flow = FLOW_STOP;
}

void instruction_coprocessor(struct instruction *out, uint32_t word, uint64_t aligned_pc)
{
	unsigned base = bits(word, 19, 16);
	unsigned first = bits(word, 15, 12);
	int32_t offset = with_sign(4 * bits(word, 7, 0), bit(word, 23));
	if (matches(word, 0x0fe00000, 0x0c400000)) { // to or from two integer registers
		if (bit(word, 20))
			out->clobbered = 1u << first | 1u << base;
	} else if (matches(word, 0x0e000000, 0x0c000000)) { // vldr, vldm, vpush and the like
		if (base == ARM32_PC)
			instruction_literal(out, displace(aligned_pc, offset),
					    bit(word, 8) ? 8 : 4);
		else if (bit(word, 21))
			instruction_add(out, base, base, offset);
	} else if (matches(word, 0x0f100010, 0x0e100010) && first != ARM32_PC) { // vmov, mrc
		instruction_clobber(out, first);
	}
}

void instruction_elements(struct instruction *out, uint32_t word)
{
	if (bits(word, 3, 0) != ARM32_PC)
		instruction_clobber(out, bits(word, 19, 16));
}
