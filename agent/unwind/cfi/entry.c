#include "agent/unwind/cfi/entry.h"

#include "agent/unwind/cfi/encoding.h"

/* Enough for everything before an entry's instructions. */
#define HEAD_SIZE 96

struct head {
	uint8_t bytes[HEAD_SIZE];
	struct reader reader; // just after the id
	uint64_t offset;
	uint64_t end;
	bool is_cie;
	uint64_t cie_offset;
};

static bool read_head(const struct cfi_section *section, uint64_t offset, struct head *head)
{
	uint64_t left = section->region.size - MIN(offset, section->region.size);
	size_t size = (size_t)MIN(left, HEAD_SIZE);
	if (!region_read(&section->region, offset, head->bytes, size))
		return false;
	struct reader *reader = &head->reader;
	*reader = reader_make(bytes_make(head->bytes, size));
	uint64_t length = reader_le(reader, 4);
	bool is_long = length == UINT32_MAX;
	if (is_long)
		length = reader_le(reader, 8);
	if (length < 4 || length > left - reader->offset)
		return false;
	head->offset = offset;
	head->end = offset + reader->offset + length;
	reader->size = (size_t)MIN(size, head->end - offset);

	uint64_t id_offset = offset + reader->offset;
	size_t id_size = is_long && !section->is_eh_frame ? 8 : 4;
	uint64_t id = reader_le(reader, id_size);
	head->is_cie = id == (section->is_eh_frame ? 0 : UINT64_MAX >> (64 - 8 * id_size));
	head->cie_offset = section->is_eh_frame ? id_offset - id : id;
	return !reader_failed(reader);
}

static bool take_the_rest(const struct head *head, struct cfi_span *out)
{
	uint64_t offset = head->offset + head->reader.offset;
	*out = (struct cfi_span){ offset, head->end - offset };
	return !reader_failed(&head->reader);
}

static bool read_augmentation(struct reader data, const char *letters, size_t word_size,
			      struct cie *cie)
{
	for (; *letters; letters++) {
		if (*letters == 'R') {
			cie->address_encoding = (unsigned)reader_le(&data, 1);
		} else if (*letters == 'L') {
			reader_le(&data, 1);
		} else if (*letters == 'P') {
			unsigned format = reader_le(&data, 1) & POINTER_FORMAT_MASK;
			cfi_read_pointer(&data, format, word_size, 0);
		} else if (!strchr("SBG", *letters)) { // These have no data.
			break;
		}
	}
	return !reader_failed(&data);
}

static bool read_cie(const struct cfi_section *section, uint64_t offset, struct cie *out)
{
	struct head head;
	if (!read_head(section, offset, &head) || !head.is_cie)
		return false;
	struct reader *reader = &head.reader;
	uint64_t version = reader_le(reader, 1);
	const char *letters = (const char *)head.bytes + reader->offset;
	while (reader_le(reader, 1))
		;
	if (reader_failed(reader) || version < 1 || version > 4 || (*letters && *letters != 'z'))
		return false;
	if (version == 4 &&
	    (reader_le(reader, 1) != section->word_size || reader_le(reader, 1) != 0))
		return false;

	struct cie cie = { .offset = offset, .has_augmentation = *letters != '\0' };
	cie.code_factor = reader_varint(reader);
	cie.data_factor = cfi_read_sleb(reader);
	cie.return_column = version == 1 ? reader_le(reader, 1) : reader_varint(reader);
	if (cie.has_augmentation && !read_augmentation(reader_make(reader_sized(reader)),
						       letters + 1, section->word_size, &cie))
		return false;
	if (!take_the_rest(&head, &cie.instructions))
		return false;
	*out = cie;
	return true;
}

enum cfi_entry cfi_read_entry(const struct cfi_section *section, uint64_t *offset, struct fde *fde)
{
	struct head head;
	if (!read_head(section, *offset, &head))
		return CFI_END;
	*offset = head.end;
	struct cie *cie = &fde->cie;
	if (head.is_cie || ((!cie->instructions.offset || cie->offset != head.cie_offset) &&
			    !read_cie(section, head.cie_offset, cie)))
		return CFI_OTHER;

	struct reader *reader = &head.reader;
	fde->elf_vaddr = cfi_read_pointer(reader, cie->address_encoding, section->word_size,
					  section->region.elf_vaddr + head.offset);
	fde->size = cfi_read_pointer(reader, cie->address_encoding & POINTER_FORMAT_MASK,
				     section->word_size, 0);
	if (cie->has_augmentation)
		reader_sized(reader);
	return take_the_rest(&head, &fde->instructions) ? CFI_FDE : CFI_OTHER;
}
