/* The numbers and pointers of call frame information. */
#pragma once

#include "protocol/base/reader.h"

/* The DW_EH_PE values of the Linux Standard Base: a format, plus what it is relative to. */
enum pointer_encoding {
	POINTER_WORD = 0x00,
	POINTER_ULEB = 0x01,
	POINTER_U16 = 0x02,
	POINTER_U32 = 0x03,
	POINTER_U64 = 0x04,
	POINTER_SLEB = 0x09,
	POINTER_S16 = 0x0a,
	POINTER_S32 = 0x0b,
	POINTER_S64 = 0x0c,
	POINTER_FORMAT_MASK = 0x0f,
	POINTER_FROM_ITSELF = 0x10,
	POINTER_FROM_HEADER = 0x30,
};

int64_t cfi_read_sleb(struct reader *reader);

/** A little-endian number of @p size bytes, with its sign. */
int64_t cfi_read_signed(struct reader *reader, size_t size);

/** @p elf_vaddr is the address of the reader's first byte. An unknown encoding fails the reader. */
uint64_t cfi_read_pointer(struct reader *reader, unsigned encoding, size_t word_size,
			  uint64_t elf_vaddr);
