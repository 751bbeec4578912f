/*
 * Educated guesses about 32-bit code, which mixes two instruction sets with data. Only mapping
 * symbols would tell for sure, and they are stripped with the rest.
 */
#pragma once

#include "agent/unwind/infer/code.h"

/** SET_A32 or SET_THUMB, for an address at which an instruction is known to begin. */
enum instruction_set guess_set(struct code *code, uint64_t elf_vaddr);

/** Whether this is the middle of a wide Thumb instruction. */
bool guess_is_second_half(struct code *code, uint64_t elf_vaddr);

/** Whether the word that holds this byte is in a literal pool. */
bool guess_is_literal(struct code *code, uint64_t elf_vaddr);

/** Whether padding or a literal pool follows a call, which therefore does not return. */
bool guess_call_is_last(struct code *code, uint64_t return_vaddr);
