/*
 * For AArch64, Clang 14 describes a prologue all at once, at its end. Until there, its tables say
 * that the function has no frame, which the instructions before a sample can prove wrong.
 */
#pragma once

#include "agent/unwind/rule.h"

/** Whether a few A64 instructions without a jump lead here from one that lowers sp. */
bool fresh_frame_precedes(struct code_reader *reader, uint64_t elf_vaddr);
