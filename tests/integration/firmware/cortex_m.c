/*
 * Firmware for QEMU's mps2-an385, a Cortex-M3. Of its rounds, HOT does nine parts, `from_ram` two
 * and `cold` one. Tests name the hot function, to tell two builds apart.
 */
#include <stdint.h>

#ifndef HOT
#define HOT hot
#endif
#define PART 2000

extern uint32_t ram_start[], ram_end[], ram_load[], stack_top[];
void HOT(void);
void from_ram(void);
void cold(void);
void reset(void);

static volatile uint32_t sink;

#define SPIN(parts)                                         \
	do {                                                \
		for (uint32_t i = 0; i < (parts)*PART; i++) \
			sink = sink * 3 + i;                \
	} while (0)

__attribute__((noinline)) void HOT(void)
{
	SPIN(9); // the hot line
}

__attribute__((noinline, section(".ramfunc"))) void from_ram(void)
{
	SPIN(2);
}

__attribute__((noinline)) void cold(void)
{
	SPIN(1);
}

void reset(void)
{
	const volatile uint32_t *from = ram_load;
	for (uint32_t *to = ram_start; to < ram_end;)
		*to++ = *from++;
	void (*volatile far_away)(void) = from_ram; // beyond the reach of a branch
	for (;;) {
		HOT();
		far_away();
		cold();
	}
}

__attribute__((section(".vectors"), used)) static const struct {
	uint32_t *stack;
	void (*entry)(void);
} vectors = { stack_top, reset };
