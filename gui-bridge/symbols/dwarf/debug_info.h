/* Lines and inlined calls from one file's DWARF. A unit is read when an address first falls in it.
 */
#pragma once

#include "gui-bridge/symbols/source_frames.h"
#include "protocol/elf/elf_file.h"

struct debug_info;

bool debug_info_is_in(const struct elf_file *file);

/** Finds where each unit's code is. It keeps a descriptor of its own. */
struct error *debug_info_create(const struct elf_file *file, struct debug_info **out);
void debug_info_destroy(struct debug_info *info);
DEFINE_AUTO_DESTROY(debug_info)

/**
 * Fills in @p out, but for the name of the outer function. Strings last as long as @p info. A
 * corrupt unit fails once, and from then on describes nothing.
 */
struct error *debug_info_find(struct debug_info *info, uint64_t elf_vaddr,
			      struct source_frames *out);
