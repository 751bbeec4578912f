/* Data has pages of its own, because QEMU translates a page again after each write near code. */
ENTRY(reset)
SECTIONS
{
	.vectors 0 : { KEEP(*(.vectors)) }
	.text : { *(.text*) *(.rodata*) *(.got*) . = ALIGN(4); }
	.note.gnu.build-id : { *(.note.gnu.build-id) }
	ram_load = 0x8000;
	.ramfunc 0x20000000 : AT(ram_load) { ram_start = .; *(.ramfunc) . = ALIGN(4); ram_end = .; }
	.bss 0x20010000 (NOLOAD) : AT(0x20010000) { *(.bss*) }
	stack_top = 0x20020000;
	/DISCARD/ : { *(.ARM.exidx*) }
}
