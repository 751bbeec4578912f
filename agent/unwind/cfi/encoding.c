#include "agent/unwind/cfi/encoding.h"

static int64_t extend_sign(uint64_t value, size_t bits)
{
	return bits < 64 && value >> (bits - 1) & 1 ? (int64_t)(value | UINT64_MAX << bits)
						    : (int64_t)value;
}

int64_t cfi_read_sleb(struct reader *reader)
{
	uint64_t value = 0;
	for (size_t shift = 0; shift < 64; shift += 7) {
		uint64_t byte = reader_le(reader, 1);
		value |= (byte & 0x7f) << shift;
		if (byte < 0x80)
			return extend_sign(value, shift + 7);
	}
	reader_fail(reader);
	return 0;
}

int64_t cfi_read_signed(struct reader *reader, size_t size)
{
	return extend_sign(reader_le(reader, size), 8 * size);
}

static uint64_t read_format(struct reader *reader, unsigned format, size_t word_size)
{
	switch (format) {
	case POINTER_WORD:
		return reader_le(reader, word_size);
	case POINTER_ULEB:
		return reader_varint(reader);
	case POINTER_U16:
	case POINTER_U32:
	case POINTER_U64:
		return reader_le(reader, (size_t)2 << (format - POINTER_U16));
	case POINTER_SLEB:
		return (uint64_t)cfi_read_sleb(reader);
	case POINTER_S16:
	case POINTER_S32:
	case POINTER_S64:
		return (uint64_t)cfi_read_signed(reader, (size_t)2 << (format - POINTER_S16));
	default:
		reader_fail(reader);
		return 0;
	}
}

uint64_t cfi_read_pointer(struct reader *reader, unsigned encoding, size_t word_size,
			  uint64_t elf_vaddr)
{
	uint64_t here = elf_vaddr + reader->offset;
	uint64_t value = read_format(reader, encoding & POINTER_FORMAT_MASK, word_size);
	unsigned relation = encoding & ~(unsigned)POINTER_FORMAT_MASK;
	if (relation == POINTER_FROM_ITSELF)
		value += here;
	else if (relation)
		reader_fail(reader);
	return word_size == 4 ? (uint32_t)value : value;
}
