#include "agent/unwind/cfi/expression.h"

#include "agent/unwind/cfi/encoding.h"

/* The base of a value that is only its offset. */
#define CONSTANT UINT64_MAX
#define MAX_DEPTH 8

enum {
	OP_DEREF = 0x06,
	OP_CONST1U = 0x08,
	OP_CONST8S = 0x0f,
	OP_CONSTU = 0x10,
	OP_CONSTS = 0x11,
	OP_AND = 0x1a,
	OP_MINUS = 0x1c,
	OP_PLUS = 0x22,
	OP_PLUS_UCONST = 0x23,
	OP_SHL = 0x24,
	OP_GE = 0x2a,
	OP_LIT0 = 0x30,
	OP_LIT31 = 0x4f,
	OP_BREG0 = 0x70,
	OP_BREG31 = 0x8f,
};

static struct cfi_address constant(uint64_t value)
{
	return (struct cfi_address){ .base = CONSTANT, .offset = value };
}

/** False if the operation is not one that only pushes a value. */
static bool read_operand(struct reader *reader, unsigned operation, struct cfi_address *out)
{
	if (operation >= OP_LIT0 && operation <= OP_LIT31) {
		*out = constant(operation - OP_LIT0);
	} else if (operation >= OP_BREG0 && operation <= OP_BREG31) {
		*out = constant((uint64_t)cfi_read_sleb(reader));
		out->base = operation - OP_BREG0;
	} else if (operation >= OP_CONST1U && operation <= OP_CONST8S) {
		size_t size = (size_t)1 << (operation - OP_CONST1U) / 2;
		*out = constant(operation & 1 ? (uint64_t)cfi_read_signed(reader, size)
					      : reader_le(reader, size));
	} else if (operation == OP_CONSTU || operation == OP_PLUS_UCONST) {
		*out = constant(reader_varint(reader));
	} else if (operation == OP_CONSTS) {
		*out = constant((uint64_t)cfi_read_sleb(reader));
	} else {
		return false;
	}
	return true;
}

static bool combine(struct cfi_address *left, unsigned operation, uint64_t right)
{
	if (operation == OP_PLUS || operation == OP_PLUS_UCONST || operation == OP_MINUS) {
		*(left->is_indirect ? &left->addend : &left->offset) +=
			operation == OP_MINUS ? -right : right;
		return true;
	}
	if (operation == OP_AND)
		left->offset &= right;
	else if (operation == OP_SHL && right < 64)
		left->offset <<= right;
	else if (operation == OP_GE)
		left->offset = (int64_t)left->offset >= (int64_t)right;
	else
		return false;
	return left->base == CONSTANT;
}

bool cfi_simplify(struct bytes expression, uint64_t pc_column, uint64_t elf_vaddr,
		  struct cfi_address *out)
{
	struct cfi_address stack[MAX_DEPTH], value;
	size_t depth = 0;
	struct reader reader = reader_make(expression);
	while (reader_remaining(&reader)) {
		unsigned operation = (unsigned)reader_le(&reader, 1);
		if (read_operand(&reader, operation, &value)) {
			if (depth == MAX_DEPTH)
				return false;
			// Only the pc's low bits are ever used, which loading does not change.
			stack[depth++] = value.base == pc_column
						 ? constant(elf_vaddr + value.offset)
						 : value;
			if (operation != OP_PLUS_UCONST)
				continue;
		}
		if (operation == OP_DEREF) {
			if (!depth || stack[depth - 1].is_indirect ||
			    stack[depth - 1].base == CONSTANT)
				return false;
			stack[depth - 1].is_indirect = true;
		} else if (depth < 2 || stack[--depth].base != CONSTANT ||
			   !combine(&stack[depth - 1], operation, stack[depth].offset)) {
			return false;
		}
	}
	if (reader_failed(&reader) || !depth)
		return false;
	*out = stack[depth - 1];
	return out->base != CONSTANT;
}
