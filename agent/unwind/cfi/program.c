#include "agent/unwind/cfi/program.h"

#include "agent/unwind/cfi/encoding.h"
#include "agent/unwind/cfi/expression.h"
#include "protocol/base/buffer.h"

#define MAX_INSTRUCTIONS_SIZE (256 * KIB)
#define MAX_REMEMBERED 16
#define NO_REGISTER UINT64_MAX

enum {
	CFA_NOP,
	CFA_SET_LOC,
	CFA_ADVANCE_LOC1,
	CFA_ADVANCE_LOC2,
	CFA_ADVANCE_LOC4,
	CFA_OFFSET_EXTENDED,
	CFA_RESTORE_EXTENDED,
	CFA_UNDEFINED,
	CFA_SAME_VALUE,
	CFA_REGISTER,
	CFA_REMEMBER_STATE,
	CFA_RESTORE_STATE,
	CFA_DEF_CFA,
	CFA_DEF_CFA_REGISTER,
	CFA_DEF_CFA_OFFSET,
	CFA_DEF_CFA_EXPRESSION,
	CFA_EXPRESSION,
	CFA_OFFSET_EXTENDED_SF,
	CFA_DEF_CFA_SF,
	CFA_DEF_CFA_OFFSET_SF,
	CFA_VAL_OFFSET,
	CFA_VAL_OFFSET_SF,
	CFA_VAL_EXPRESSION,
	CFA_AARCH64_NEGATE_RA_STATE_WITH_PC = 0x2c,
	CFA_AARCH64_NEGATE_RA_STATE = 0x2d,
	CFA_GNU_ARGS_SIZE = 0x2e,
	CFA_GNU_NEGATIVE_OFFSET_EXTENDED = 0x2f,
	// These hold an operand in their low bits.
	CFA_ADVANCE_LOC = 0x40,
	CFA_OFFSET = 0x80,
	CFA_RESTORE = 0xc0,
	CFA_OPERAND_MASK = 0x3f,
};

struct column {
	enum rule_place place;
	uint64_t base; // the register that has the value, or its address
	uint64_t offset;
	bool is_undefined;
};

struct row {
	struct cfi_address cfa;
	struct column columns[KEPT_COUNT];
};

struct program {
	const struct cfi_section *section;
	const struct cie *cie;
	uint64_t numbers[KEPT_COUNT]; // of the columns
	uint64_t pc_column;
	uint64_t target;
	uint64_t location;

	struct reader reader;
	uint64_t reader_vaddr;
	struct row row;
	struct row initial;
	struct row remembered[MAX_REMEMBERED];
	size_t remembered_count;
};

static void set_column(struct program *program, uint64_t number, struct column column)
{
	for (size_t i = 0; i < KEPT_COUNT; i++) {
		if (program->numbers[i] == number)
			program->row.columns[i] = column;
	}
}

static void restore_column(struct program *program, uint64_t number)
{
	for (size_t i = 0; i < KEPT_COUNT; i++) {
		if (program->numbers[i] == number)
			program->row.columns[i] = program->initial.columns[i];
	}
}

static uint64_t read_factored(struct program *program, bool is_signed)
{
	struct reader *reader = &program->reader;
	return (is_signed ? (uint64_t)cfi_read_sleb(reader) : reader_varint(reader)) *
	       (uint64_t)program->cie->data_factor;
}

static struct cfi_address read_expression(struct program *program)
{
	struct cfi_address address;
	return cfi_simplify(reader_sized(&program->reader), program->pc_column, program->target,
			    &address)
		       ? address
		       : (struct cfi_address){ .base = NO_REGISTER };
}

/** The operands that follow the register's number, in an instruction about one register. */
static struct column read_column(struct program *program, unsigned operation, uint64_t number)
{
	struct reader *reader = &program->reader;
	struct cfi_address address;
	switch (operation) {
	case CFA_OFFSET_EXTENDED:
	case CFA_OFFSET_EXTENDED_SF:
		return (struct column){ .place = PLACE_FROM_CFA,
					.offset = read_factored(program,
								operation != CFA_OFFSET_EXTENDED) };
	case CFA_GNU_NEGATIVE_OFFSET_EXTENDED:
		return (struct column){ .place = PLACE_FROM_CFA,
					.offset = -read_factored(program, false) };
	case CFA_UNDEFINED:
		return (struct column){ .place = PLACE_LOST, .is_undefined = true };
	case CFA_SAME_VALUE:
		return (struct column){ .place = PLACE_REGISTER, .base = number };
	case CFA_REGISTER:
		return (struct column){ .place = PLACE_REGISTER, .base = reader_varint(reader) };
	case CFA_EXPRESSION:
		address = read_expression(program);
		return (struct column){ .place = address.is_indirect ? PLACE_LOST : PLACE_FROM_BASE,
					.base = address.base,
					.offset = address.offset };
	case CFA_VAL_OFFSET:
	case CFA_VAL_OFFSET_SF:
		read_factored(program, operation == CFA_VAL_OFFSET_SF);
		break;
	case CFA_VAL_EXPRESSION:
		reader_sized(reader);
		break;
	default:
		reader_fail(reader);
	}
	return (struct column){ .place = PLACE_LOST };
}

static void define_cfa(struct program *program, unsigned operation)
{
	struct cfi_address *cfa = &program->row.cfa;
	if (operation == CFA_DEF_CFA_EXPRESSION) {
		*cfa = read_expression(program);
		return;
	}
	if (operation != CFA_DEF_CFA_OFFSET && operation != CFA_DEF_CFA_OFFSET_SF)
		*cfa = (struct cfi_address){ .base = reader_varint(&program->reader),
					     .offset = cfa->offset };
	if (operation == CFA_DEF_CFA || operation == CFA_DEF_CFA_OFFSET)
		cfa->offset = reader_varint(&program->reader);
	else if (operation != CFA_DEF_CFA_REGISTER)
		cfa->offset = read_factored(program, true);
}

static void run_extended(struct program *program, unsigned operation)
{
	struct reader *reader = &program->reader;
	switch (operation) {
	case CFA_NOP:
	case CFA_AARCH64_NEGATE_RA_STATE: // Signatures are stripped whether they are there or not.
	case CFA_AARCH64_NEGATE_RA_STATE_WITH_PC:
		break;
	case CFA_GNU_ARGS_SIZE:
		reader_varint(reader);
		break;
	case CFA_SET_LOC:
		program->location =
			cfi_read_pointer(reader, program->cie->address_encoding,
					 program->section->word_size, program->reader_vaddr);
		break;
	case CFA_ADVANCE_LOC1:
	case CFA_ADVANCE_LOC2:
	case CFA_ADVANCE_LOC4:
		program->location +=
			reader_le(reader, (size_t)1 << (operation - CFA_ADVANCE_LOC1)) *
			program->cie->code_factor;
		break;
	case CFA_REMEMBER_STATE:
		if (program->remembered_count == MAX_REMEMBERED)
			reader_fail(reader);
		else
			program->remembered[program->remembered_count++] = program->row;
		break;
	case CFA_RESTORE_STATE:
		if (program->remembered_count == 0)
			reader_fail(reader);
		else
			program->row = program->remembered[--program->remembered_count];
		break;
	case CFA_RESTORE_EXTENDED:
		restore_column(program, reader_varint(reader));
		break;
	case CFA_DEF_CFA:
	case CFA_DEF_CFA_SF:
	case CFA_DEF_CFA_REGISTER:
	case CFA_DEF_CFA_OFFSET:
	case CFA_DEF_CFA_OFFSET_SF:
	case CFA_DEF_CFA_EXPRESSION:
		define_cfa(program, operation);
		break;
	default: {
		uint64_t number = reader_varint(reader);
		set_column(program, number, read_column(program, operation, number));
	}
	}
}

static bool run(struct program *program, struct cfi_span span)
{
	AUTO(buffer_deinit) struct buffer code = { 0 };
	const struct region *region = &program->section->region;
	uint8_t *room = span.size <= MAX_INSTRUCTIONS_SIZE
				? buffer_reserve(&code, (size_t)span.size)
				: NULL;
	if (!room || !region_read(region, span.offset, room, (size_t)span.size))
		return false;
	program->reader = reader_make(bytes_make(room, (size_t)span.size));
	program->reader_vaddr = region->elf_vaddr + span.offset;
	while (reader_remaining(&program->reader) && program->location <= program->target) {
		unsigned byte = (unsigned)reader_le(&program->reader, 1);
		unsigned operand = byte & CFA_OPERAND_MASK, operation = byte - operand;
		if (operation == CFA_ADVANCE_LOC)
			program->location += operand * program->cie->code_factor;
		else if (operation == CFA_OFFSET)
			set_column(program, operand,
				   read_column(program, CFA_OFFSET_EXTENDED, operand));
		else if (operation == CFA_RESTORE)
			restore_column(program, operand);
		else
			run_extended(program, byte);
	}
	return !reader_failed(&program->reader);
}

static bool fits(uint64_t offset)
{
	return (int64_t)offset == (int32_t)offset;
}

static struct unwind_rule make_rule(const struct program *program)
{
	const struct row *row = &program->row;
	const struct column *return_address = &row->columns[KEPT_RETURN];
	if (return_address->is_undefined)
		return (struct unwind_rule){ .kind = RULE_ENTRY };
	if (row->cfa.base >= REGISTER_COUNT || !fits(row->cfa.offset) ||
	    row->cfa.addend > UINT8_MAX || return_address->base >= REGISTER_COUNT)
		return (struct unwind_rule){ .kind = RULE_BAD };

	struct unwind_rule rule = { .kind = RULE_FRAME,
				    .flags = row->cfa.is_indirect ? RULE_INDIRECT : 0,
				    .base = (uint8_t)row->cfa.base,
				    .offset = (int32_t)row->cfa.offset,
				    .addend = (uint8_t)row->cfa.addend,
				    .return_register = (uint8_t)return_address->base };
	for (size_t i = 0; i < KEPT_COUNT; i++) {
		const struct column *column = &row->columns[i];
		bool elsewhere =
			column->place == PLACE_REGISTER
				? i != KEPT_RETURN && column->base != program->numbers[i]
				: column->place == PLACE_FROM_BASE && column->base != rule.base;
		rule.places[i] =
			elsewhere || !fits(column->offset) ? PLACE_LOST : (uint8_t)column->place;
		rule.slots[i] = (int32_t)column->offset;
	}
	return rule;
}

struct unwind_rule cfi_make_rule(const struct cfi_section *section, const struct fde *fde,
				 enum machine machine, uint64_t elf_vaddr)
{
	struct program program = { .section = section,
				   .cie = &fde->cie,
				   .pc_column =
					   machine == MACHINE_X86_64 ? X86_64_RIP : REGISTER_COUNT,
				   .target = elf_vaddr,
				   .location = fde->elf_vaddr,
				   .row.cfa.base = NO_REGISTER };
	for (size_t i = 0; i < KEPT_COUNT; i++) {
		program.numbers[i] =
			i == KEPT_RETURN ? fde->cie.return_column : machine_facts[machine].kept[i];
		program.row.columns[i].base = program.numbers[i];
	}
	bool ran = run(&program, fde->cie.instructions);
	program.initial = program.row;
	return ran && run(&program, fde->instructions) ? make_rule(&program)
						       : (struct unwind_rule){ .kind = RULE_BAD };
}
