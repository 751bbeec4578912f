/* Part of streamline_annotate.c: what it asks of the compiler. */
#ifndef GHARIAL_COMPILER_H
#define GHARIAL_COMPILER_H

#include <features.h>

#ifndef UNLIKELY
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#endif
#ifndef LIKELY
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#endif
#define IN_LINE inline __attribute__((always_inline))
#define OUT_OF_LINE __attribute__((noinline, unused))

// In a library from dlopen(), glibc's default model would call malloc() on a thread's first use.
#ifdef __GLIBC__
#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))
#else
#define THREAD_LOCAL __thread
#endif

#endif
