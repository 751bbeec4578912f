/* All that one ELF file can say about unwinding its code, and which of it to believe where. */
#pragma once

#include "agent/unwind/pages.h"
#include "agent/unwind/rule.h"

struct tables;

/**
 * Takes both descriptors, even if it fails. @p debug_frame_fd is a file with nothing but a
 * .debug_frame for the image, or -1. Neither file is trusted.
 */
struct error *tables_create(struct pages *pages, int elf_fd, int debug_frame_fd,
			    struct tables **out);

/** Accepts NULL. */
void tables_destroy(struct tables *tables);

/**
 * The rule for a point whose address is an offset in the file. The work is taken from @p credit,
 * in about the bytes read. If that ends up below 0, the answer may be worse than it could be.
 */
struct unwind_rule tables_find_rule(struct tables *tables, enum machine machine,
				    struct code_point point, int64_t *credit);

/** The bytes that it holds, which can grow with its first rules. */
size_t tables_memory(const struct tables *tables);
