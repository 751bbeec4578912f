/* Small conveniences that C leaves out. */
#pragma once

#include <stddef.h>
#include <sys/param.h> // MIN, MAX

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define CONTAINER_OF(pointer, type, member) \
	((type *)(void *)((char *)(pointer)-offsetof(type, member)))

#define MUST_USE __attribute__((warn_unused_result))
#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

#define KIB ((size_t)1024)
#define MIB (KIB * KIB)
