/* The running kernel as a body of code. */
#pragma once

#include "protocol/elf/identity.h"

#define KERNEL_SYMBOLS_PATH "/proc/kallsyms"

/** A hash of the boot id and the loaded modules: while it holds, so do the symbols' addresses. */
void kernel_read_identity(struct identity *out);

/** Why this process cannot learn the addresses of the kernel's symbols, or NULL if it can. */
const char *kernel_symbols_problem(void);
