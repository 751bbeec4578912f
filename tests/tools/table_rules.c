/*
 * table_rules FILE [CREDIT]
 *
 * For each ELF address on standard input, prints the rule of a call that is in progress there, as
 * KIND BASE OFFSET and the slots, from the CFA, of the return address and the two frame registers.
 * Each address may take CREDIT of work.
 */
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>

#include "agent/unwind/tables.h"
#include "protocol/elf/elf_file.h"

static void check(const struct error *error)
{
	if (error)
		errx(1, "%s", error->message);
}

static void print_rule(const struct unwind_rule *rule)
{
	static const char *const kinds[] = { "none", "frame", "entry", "signal", "bad" };
	printf("%s %d %" PRId32,
	       rule->flags & RULE_INFERRED   ? "inferred"
	       : rule->flags & RULE_INDIRECT ? "indirect"
					     : kinds[rule->kind],
	       rule->base, rule->offset);
	for (size_t i = 0; i < KEPT_COUNT; i++) {
		if (rule->places[i] == PLACE_FROM_CFA)
			printf(" %" PRId32, rule->slots[i]);
		else if (rule->places[i] == PLACE_FROM_BASE)
			printf(" %" PRId64, (int64_t)rule->slots[i] - rule->offset);
		else
			printf(" -");
	}
	putchar('\n');
}

int main(int argc, char **argv)
{
	int fd = argc == 2 || argc == 3 ? open(argv[1], O_RDONLY) : -1;
	if (fd < 0)
		errx(2, "usage: table_rules FILE [CREDIT]");
	AUTO(elf_file_deinit) struct elf_file file;
	struct pages *pages;
	struct tables *tables;
	check(elf_file_init(&file, fd));
	check(pages_create(&pages));
	check(tables_create(pages, fd, -1, &tables));
	enum machine machine = file.machine == EM_ARM	    ? MACHINE_ARM32
			       : file.machine == EM_AARCH64 ? MACHINE_ARM64
							    : MACHINE_X86_64;
	for (char line[32]; fgets(line, sizeof(line), stdin);) {
		struct code_point point = { .is_return = true, .mode = MODE_THUMB };
		if (!elf_file_vaddr_to_offset(&file, strtoull(line, NULL, 16), &point.address))
			errx(1, "no segment holds %s", line);
		point.address++;
		int64_t credit = argc == 3 ? strtoll(argv[2], NULL, 10) : INT32_MAX;
		struct unwind_rule rule = tables_find_rule(tables, machine, point, &credit);
		print_rule(&rule);
	}
	tables_destroy(tables);
	pages_destroy(pages);
	return 0;
}
