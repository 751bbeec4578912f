/* Hashes for in-memory tables. They are seeded at random, so that input cannot aim at a slot. */
#pragma once

#include "protocol/base/bytes.h"

/** Set before main() runs. */
extern uint64_t hash_seed;

static inline uint64_t hash_u64(uint64_t value)
{
	value = (value ^ hash_seed) * 0x9e3779b97f4a7c15u;
	value = (value ^ value >> 32) * 0xd6e8feb86659fd93u;
	return value ^ value >> 32;
}

uint64_t hash_bytes(struct bytes bytes);

/** Adds @p count words to a hash. It is faster than hash_bytes() on long input. */
uint64_t hash_words(uint64_t state, const uint64_t *words, size_t count);
