/*
 * What an instruction of any of the three sets does to the flow of control and to the integer
 * registers, as far as finding a frame needs to know. The encodings are those of the Arm
 * Architecture Reference Manual for A-profile.
 */
#pragma once

#include "agent/unwind/infer/code.h"

#define CONDITION_ALWAYS 14 // the others come in pairs of opposites, which differ in bit 0
#define NO_REGISTER 0xff    // the zero register, or one that is not an integer register
#define ARM32_IP 12
#define THUMB_FIRST_WIDE 0xe800 // a halfword from here up begins a 4-byte instruction

enum flow {
	FLOW_NEXT,
	FLOW_BRANCH, // to `target`
	FLOW_FORK,   // to `target` or onwards
	FLOW_CALL,
	FLOW_RETURN, // to the address in `via`, which for a linker's stub is the link register
	FLOW_SWITCH, // to some case; `target` is one, or 0
	FLOW_JUMP,   // to a computed address: a call in tail position, or a computed goto
	FLOW_STOP,   // a trap, or something that no compiler emits
};

enum operation {
	OPERATION_NONE,
	OPERATION_ADD,		// destination = base + immediate
	OPERATION_ADD_INDEX,	// destination = base + index * immediate
	OPERATION_CONSTANT,	// destination = immediate
	OPERATION_SET_TOP,	// bits 16 to 31 of destination = immediate
	OPERATION_LOAD_LITERAL, // destination = the word at literal_vaddr
	OPERATION_LOAD,		// `moved` from consecutive words at base + immediate
	OPERATION_STORE,
};

struct instruction {
	uint8_t size;
	uint8_t condition;
	uint8_t it_state; // for IT: the conditions of what follows
	uint8_t flow;
	uint8_t via;
	uint8_t operation;
	uint8_t destination;
	uint8_t base;
	uint8_t index;
	uint8_t literal_size; // of the data that it reads at literal_vaddr
	uint8_t moved_count;
	uint8_t moved[16];
	int32_t immediate;
	int32_t write_back; // added to the base of a load or store
	uint32_t clobbered; // a bit for each register that gets a value of no interest
	uint64_t target;
	uint64_t literal_vaddr;
};

/** False if the bytes cannot be read. */
bool instruction_decode(struct code *code, uint64_t elf_vaddr, struct instruction *out);

/* The rest is for the decoders, which begin with a 4-byte instruction that does nothing. */

bool a32_decode(struct code *code, uint64_t elf_vaddr, struct instruction *out);
bool a64_decode(struct code *code, uint64_t elf_vaddr, struct instruction *out);
bool thumb_decode(struct code *code, uint64_t elf_vaddr, struct instruction *out);

void instruction_clobber(struct instruction *out, unsigned number);
void instruction_add(struct instruction *out, unsigned destination, unsigned base, int32_t addend);
void instruction_add_index(struct instruction *out, unsigned destination, unsigned base,
			   unsigned index, int32_t scale);
void instruction_set(struct instruction *out, enum operation operation, unsigned destination,
		     uint32_t immediate);
void instruction_go(struct instruction *out, enum flow flow, uint64_t target);
void instruction_return(struct instruction *out, unsigned via);
void instruction_literal(struct instruction *out, uint64_t elf_vaddr, unsigned size);

/** A load or a store, of the registers that instruction_move() then names. */
void instruction_access(struct instruction *out, bool load, unsigned base, int32_t offset,
			int32_t write_back);
void instruction_move(struct instruction *out, unsigned number);

/* A32 and Thumb have these in common. */

/** LDM and STM, of the registers whose bits are set in @p list. */
void instruction_multiple(struct instruction *out, bool load, unsigned base, uint32_t list,
			  bool upwards, bool before, bool write_back);
/** VFP and other coprocessors, whose encodings differ only in the top four bits. */
void instruction_coprocessor(struct instruction *out, uint32_t word, uint64_t aligned_pc);
/** NEON's loads and stores of elements, likewise but for the top eight. */
void instruction_elements(struct instruction *out, uint32_t word);

static inline uint32_t bits(uint32_t word, unsigned high, unsigned low)
{
	return word >> low & ((2u << (high - low)) - 1);
}

static inline bool bit(uint32_t word, unsigned number)
{
	return word >> number & 1;
}

static inline bool matches(uint32_t word, uint32_t mask, uint32_t pattern)
{
	return (word & mask) == pattern;
}

static inline int32_t sign_extend(uint32_t value, unsigned width)
{
	uint32_t sign = 1u << (width - 1);
	return (int32_t)((value ^ sign) - sign);
}

static inline int32_t with_sign(uint32_t magnitude, bool positive)
{
	return (int32_t)(positive ? magnitude : 0 - magnitude);
}

static inline uint64_t displace(uint64_t address, int32_t distance)
{
	return address + (uint64_t)(int64_t)distance;
}

static inline uint32_t rotate_right(uint32_t value, unsigned count)
{
	return value >> count | value << (-count & 31);
}
