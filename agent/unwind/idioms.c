#include "agent/unwind/idioms.h"

#include "protocol/base/macros.h"

#define MAX_SIZE 9
/* Stands for any byte. */
#define ANY 0x100

struct idiom {
	enum machine machine;
	uint16_t places; // a bit for each offset in it at which a sample can be
	uint8_t size;
	uint16_t bytes[MAX_SIZE];
	struct unwind_rule rule;
};

// clang-format off
#define BYTES(...) sizeof((uint16_t[]){ __VA_ARGS__ }) / sizeof(uint16_t), { __VA_ARGS__ }
#define AT(a, b, c) (1 << (a) | 1 << (b) | 1 << (c))
#define AT_START 1
#define ENTRY { .kind = RULE_ENTRY }
/* The offsets are those of the first register in the kernel's struct rt_sigframe or sigframe. */
#define SIGNAL(registers) { .kind = RULE_SIGNAL, .offset = (registers) }

static const struct idiom system_calls[] = {
	// mov $15,%rax or %eax; syscall
	{ MACHINE_X86_64, AT(0, 7, 9), BYTES(0x48, 0xc7, 0xc0, 15, 0, 0, 0, 0x0f, 0x05), SIGNAL(40) },
	{ MACHINE_X86_64, AT(0, 5, 7), BYTES(0xb8, 15, 0, 0, 0, 0x0f, 0x05), SIGNAL(40) },
	// mov x8, #139 or #93; svc #0
	{ MACHINE_ARM64, AT(0, 4, 8), BYTES(0x68, 0x11, 0x80, 0xd2, 1, 0, 0, 0xd4), SIGNAL(312) },
	{ MACHINE_ARM64, AT_START, BYTES(0xa8, 0x0b, 0x80, 0xd2, 1, 0, 0, 0xd4), ENTRY },
	// mov r7, #119, #173 or #1; svc #0: as Arm code, as Thumb-2 and as Thumb
	{ MACHINE_ARM32, AT(0, 4, 8), BYTES(119, 0x70, 0xa0, 0xe3, 0, 0, 0, 0xef), SIGNAL(32) },
	{ MACHINE_ARM32, AT(0, 4, 8), BYTES(173, 0x70, 0xa0, 0xe3, 0, 0, 0, 0xef), SIGNAL(160) },
	{ MACHINE_ARM32, AT_START, BYTES(1, 0x70, 0xa0, 0xe3, 0, 0, 0, 0xef), ENTRY },
	{ MACHINE_ARM32, AT(0, 4, 6), BYTES(0x4f, 0xf0, 119, 0x07, 0, 0xdf), SIGNAL(32) },
	{ MACHINE_ARM32, AT(0, 4, 6), BYTES(0x4f, 0xf0, 173, 0x07, 0, 0xdf), SIGNAL(160) },
	{ MACHINE_ARM32, AT_START, BYTES(0x4f, 0xf0, 1, 0x07, 0, 0xdf), ENTRY },
	{ MACHINE_ARM32, AT(0, 2, 4), BYTES(119, 0x27, 0, 0xdf), SIGNAL(32) },
	{ MACHINE_ARM32, AT(0, 2, 4), BYTES(173, 0x27, 0, 0xdf), SIGNAL(160) },
	{ MACHINE_ARM32, AT_START, BYTES(1, 0x27, 0, 0xdf), ENTRY },
};

#define PUSHED(size, frame_place) { \
	.kind = RULE_FRAME, .flags = RULE_INFERRED, .base = X86_64_RSP, .offset = (size), \
	.places = { PLACE_FROM_CFA, (frame_place) }, .slots = { -8, -16 } }
#define NO_FRAME PUSHED(8, PLACE_REGISTER)

static const struct idiom frameless[] = {
	{ MACHINE_X86_64, AT_START, BYTES(0xff, 0x25), NO_FRAME },       // jmp *slot(%rip)
	{ MACHINE_X86_64, AT_START, BYTES(0xf2, 0xff, 0x25), NO_FRAME }, // bnd jmp *slot(%rip)
	{ MACHINE_X86_64, AT_START, BYTES(0xf3, 0x0f, 0x1e, 0xfa), NO_FRAME }, // endbr64
	{ MACHINE_X86_64, AT_START, BYTES(0xc3), NO_FRAME },             // ret
	{ MACHINE_X86_64, AT_START, BYTES(0x55), NO_FRAME },             // push %rbp
	{ MACHINE_X86_64, AT_START, BYTES(0x48, 0x89, 0xe5), PUSHED(16, PLACE_FROM_CFA) }, // mov %rsp,%rbp
	// mold's stubs: mov $index,%r11d; jmp *slot(%rip)
	{ MACHINE_X86_64, AT_START, BYTES(0x41, 0xbb, ANY, ANY, ANY, ANY, 0xff, 0x25), NO_FRAME },
	// glibc's clone, whose table stops short of the system call: test; jl; je; ret
	{ MACHINE_X86_64, AT(0, 3, 5), BYTES(0x48, 0x85, 0xc0, 0x7c, ANY, 0x74, 1, 0xc3), NO_FRAME },
};
// clang-format on

static bool begins_at(const struct idiom *idiom, struct code_reader *code, uint64_t elf_vaddr)
{
	uint8_t bytes[MAX_SIZE];
	if (!code->read(code, elf_vaddr, bytes, idiom->size))
		return false;
	for (size_t i = 0; i < idiom->size; i++) {
		if (idiom->bytes[i] != ANY && idiom->bytes[i] != bytes[i])
			return false;
	}
	return true;
}

/** Nearer starts come first, as one idiom may directly follow another. */
static struct unwind_rule find(const struct idiom *idioms, size_t count, enum machine machine,
			       struct code_reader *code, struct code_point point)
{
	for (unsigned offset = 0; offset <= (point.is_return ? 0 : MAX_SIZE); offset++) {
		for (const struct idiom *idiom = idioms; idiom < idioms + count; idiom++) {
			if (idiom->machine == machine && idiom->places >> offset & 1 &&
			    begins_at(idiom, code, point.address - offset))
				return idiom->rule;
		}
	}
	return (struct unwind_rule){ .kind = RULE_NONE };
}

struct unwind_rule idioms_find_system_call(enum machine machine, struct code_reader *code,
					   struct code_point point)
{
	return find(system_calls, ARRAY_SIZE(system_calls), machine, code, point);
}

struct unwind_rule idioms_find_frameless(enum machine machine, struct code_reader *code,
					 struct code_point point)
{
	return find(frameless, point.is_return ? 0 : ARRAY_SIZE(frameless), machine, code, point);
}
