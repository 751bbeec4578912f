#include "agent/unwind/machine.h"

const struct machine_facts machine_facts[MACHINE_COUNT] = {
	[MACHINE_X86_64] = { 8, X86_64_RSP, { X86_64_RIP, X86_64_RBP, X86_64_RBX } },
	[MACHINE_X86_32] = { 4, X86_32_ESP, { 8, X86_32_EBP, 3 } },
	[MACHINE_ARM64] = { 8, ARM64_SP, { ARM64_LR, ARM64_FP, ARM64_X19 } },
	[MACHINE_ARM32] = { 4, ARM32_SP, { ARM32_LR, ARM32_R11, ARM32_R7 } },
};
