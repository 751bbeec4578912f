/* Part of streamline_annotate.c: what it asks of the compiler. */
#ifndef GHARIAL_COMPILER_H
#define GHARIAL_COMPILER_H

#ifndef UNLIKELY
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#endif
#ifndef LIKELY
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#endif
#define IN_LINE inline __attribute__((always_inline))
#define OUT_OF_LINE __attribute__((noinline, unused))

#endif
