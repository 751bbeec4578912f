#include "protocol/base/hash.h"

#include <sys/auxv.h>

uint64_t hash_seed;

/* The kernel's 16 random bytes also seed libc's stack and pointer guards: reveal neither half. */
__attribute__((constructor)) static void hash_seed_init(void)
{
	uint64_t halves[2] = { 0 };
	const void *random = (const void *)getauxval(AT_RANDOM);
	if (random)
		memcpy(halves, random, sizeof(halves));
	hash_seed = halves[0] ^ halves[1];
}

static inline uint64_t mix(uint64_t state, uint64_t word)
{
	state = (state ^ word) * 0x9e3779b97f4a7c15u;
	return state ^ state >> 29;
}

uint64_t hash_words(uint64_t state, const uint64_t *words, size_t count)
{
	// Three lanes, so that each multiplication need not wait for the one before.
	uint64_t a = state ^ hash_seed, b = mix(a, count), c = mix(b, 1);
	for (; count >= 3; count -= 3, words += 3) {
		a = mix(a, words[0]);
		b = mix(b, words[1]);
		c = mix(c, words[2]);
	}
	a = count > 0 ? mix(a, words[0]) : a;
	b = count > 1 ? mix(b, words[1]) : b;
	return mix(mix(mix(a, 0), b), c);
}

uint64_t hash_bytes(struct bytes bytes)
{
	uint64_t state = hash_seed + bytes.size;
	size_t i = 0;
	for (; i + sizeof(uint64_t) <= bytes.size; i += sizeof(uint64_t)) {
		uint64_t word;
		memcpy(&word, bytes.data + i, sizeof(word));
		state = mix(state, word);
	}
	uint64_t tail = 0;
	for (; i < bytes.size; i++)
		tail = tail << 8 | bytes.data[i];
	return hash_u64(state ^ tail);
}
