/*
 * Prints the rules that are inferred for places in an Arm ELF file, for comparing with its tables.
 *
 *     infer_rules FILE < PLACES
 *
 * A place is a line with "s" for sampled or "r" for returned to, and an ELF address in hex, which
 * for a return to Thumb code is odd. The answer is "nothing" or, say, "certain r13+8 c-4 same
 * lost": the CFA, and where the return address and the other kept registers are.
 */
#include <fcntl.h>
#include <stdio.h>

#include "agent/unwind/infer/infer.h"
#include "protocol/base/console.h"
#include "protocol/elf/elf_file.h"

struct image {
	struct code_reader reader;
	struct elf_file file;
	struct buffer content;
};

static void image_deinit(struct image *image)
{
	elf_file_deinit(&image->file);
	buffer_deinit(&image->content);
}

static bool image_read(struct code_reader *reader, uint64_t elf_vaddr, void *out, size_t size)
{
	const struct image *image = CONTAINER_OF(reader, struct image, reader);
	uint64_t file_offset;
	if (!elf_file_vaddr_to_offset(&image->file, elf_vaddr, &file_offset) ||
	    file_offset > image->content.size || size > image->content.size - file_offset)
		return false;
	memcpy(out, image->content.data + file_offset, size);
	return true;
}

static void print_rule(struct image *image, bool is_return, uint64_t address)
{
	enum machine machine = image->file.machine == EM_ARM ? MACHINE_ARM32 : MACHINE_ARM64;
	struct code_point point = { .address = address & ~(uint64_t)1, .is_return = is_return };
	if (is_return && machine == MACHINE_ARM32)
		point.mode = address & 1 ? MODE_THUMB : MODE_ARM;
	struct unwind_rule rule;
	enum inference inference = infer_rule(machine, &image->reader, point, &rule);
	if (inference == INFERRED_NOTHING) {
		puts("nothing");
		return;
	}
	printf("%s r%d%+d", inference == INFERRED_CERTAIN ? "certain" : "likely", rule.base,
	       rule.offset);
	for (enum kept kept = 0; kept < KEPT_COUNT; kept++) {
		if (rule.places[kept] == PLACE_FROM_CFA)
			printf(" c%+d", rule.slots[kept]);
		else if (rule.places[kept] != PLACE_REGISTER)
			printf(" lost");
		else if (kept == KEPT_RETURN &&
			 rule.return_register != machine_facts[machine].kept[kept])
			printf(" r%d", rule.return_register);
		else
			printf(" same");
	}
	putchar('\n');
}

static struct error *run(int count, char **words)
{
	if (count != 2)
		return error_create(ERROR_USAGE, "usage: infer_rules FILE < PLACES");
	AUTO_CLOSE int fd = open(words[1], O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return error_from_errno(errno, "cannot open %s", words[1]);
	AUTO(image_deinit) struct image image = { .reader.read = image_read };
	TRY(elf_file_init(&image.file, fd));
	if (image.file.machine != EM_ARM && image.file.machine != EM_AARCH64)
		return error_create(ERROR_USAGE, "%s is not for an Arm processor", words[1]);
	TRY(elf_file_read(&image.file, 0, image.file.size, 1024 * MIB, &image.content));
	for (char line[32]; fgets(line, sizeof(line), stdin);)
		print_rule(&image, line[0] == 'r', strtoull(line + 1, NULL, 16));
	return NULL;
}

int main(int argc, char **argv)
{
	console_init("infer_rules");
	return (int)console_finish(run(argc, argv));
}
