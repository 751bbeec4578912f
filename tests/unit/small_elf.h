/* A small 32-bit Arm program without a build ID, for tests to use as it is or to damage. */
#pragma once

#include <elf.h>
#include <sys/mman.h>

#include "protocol/base/file.h"
#include "protocol/elf/identity.h"
#include "tests/unit/unit.h"

#define SMALL_ELF_VADDR 0x10000
#define SMALL_ELF_NAMES "\0.text\0.symtab\0.strtab\0first\0_ZN4shop6secondEv\0$t"

/** Its code is two functions of 16 bytes: `first` in Thumb, and `shop::second`. */
struct small_elf {
	Elf32_Ehdr header;
	Elf32_Phdr segment;
	uint8_t code[32];
	Elf32_Sym symbols[4];
	char names[64];
	Elf32_Shdr sections[4];
};

#define SMALL_ELF_FIRST offsetof(struct small_elf, code)
#define SMALL_ELF_SECOND (SMALL_ELF_FIRST + 16)

static inline Elf32_Word small_elf_name(const char *name)
{
	static const char names[] = SMALL_ELF_NAMES;
	return (Elf32_Word)((const char *)memmem(names, sizeof(names), name, strlen(name)) - names);
}

static inline struct small_elf small_elf_make(void)
{
	const unsigned char function = ELF32_ST_INFO(STB_GLOBAL, STT_FUNC);
	struct small_elf elf = { .code = "the code of two functions", .names = SMALL_ELF_NAMES };
	elf.header = (Elf32_Ehdr){
		.e_ident = { ELFMAG0, 'E', 'L', 'F', ELFCLASS32, ELFDATA2LSB, EV_CURRENT },
		.e_type = ET_EXEC,
		.e_machine = EM_ARM,
		.e_phoff = offsetof(struct small_elf, segment),
		.e_phentsize = sizeof(Elf32_Phdr),
		.e_phnum = 1,
		.e_shoff = offsetof(struct small_elf, sections),
		.e_shentsize = sizeof(Elf32_Shdr),
		.e_shnum = ARRAY_SIZE(elf.sections),
		.e_shstrndx = 3,
	};
	elf.segment = (Elf32_Phdr){
		.p_type = PT_LOAD,
		.p_flags = PF_R | PF_X,
		.p_offset = SMALL_ELF_FIRST,
		.p_vaddr = SMALL_ELF_VADDR,
		.p_filesz = sizeof(elf.code),
	};
	elf.symbols[1] = (Elf32_Sym){ small_elf_name("$t"), SMALL_ELF_VADDR, .st_shndx = 1 };
	elf.symbols[2] =
		(Elf32_Sym){ small_elf_name("first"), SMALL_ELF_VADDR + 1, 16, function, 0, 1 };
	elf.symbols[3] =
		(Elf32_Sym){ small_elf_name("_ZN"), SMALL_ELF_VADDR + 16, 16, function, 0, 1 };
	elf.sections[1] = (Elf32_Shdr){
		.sh_name = small_elf_name(".text"),
		.sh_type = SHT_PROGBITS,
		.sh_flags = SHF_ALLOC | SHF_EXECINSTR,
		.sh_addr = SMALL_ELF_VADDR,
		.sh_offset = SMALL_ELF_FIRST,
		.sh_size = sizeof(elf.code),
	};
	elf.sections[2] = (Elf32_Shdr){
		.sh_name = small_elf_name(".symtab"),
		.sh_type = SHT_SYMTAB,
		.sh_offset = offsetof(struct small_elf, symbols),
		.sh_size = sizeof(elf.symbols),
		.sh_link = 3,
	};
	elf.sections[3] = (Elf32_Shdr){
		.sh_name = small_elf_name(".strtab"),
		.sh_type = SHT_STRTAB,
		.sh_offset = offsetof(struct small_elf, names),
		.sh_size = sizeof(elf.names),
	};
	return elf;
}

/** A descriptor of a new file with this content, at its start. */
static inline int file_holding(const void *data, size_t size)
{
	int fd = memfd_create("test", MFD_CLOEXEC);
	assert_int_equal(file_write_all(fd, bytes_make(data, size)), 0);
	assert_int_equal(lseek(fd, 0, SEEK_SET), 0);
	return fd;
}

static inline struct identity small_elf_identity(const struct small_elf *elf)
{
	AUTO_CLOSE int fd = file_holding(elf, sizeof(*elf));
	struct identity identity;
	assert_ok(identity_read(fd, &identity));
	return identity;
}
