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

uint64_t hash_bytes(struct bytes bytes)
{
	uint64_t state = hash_seed + bytes.size;
	size_t i = 0;
	for (; i + sizeof(uint64_t) <= bytes.size; i += sizeof(uint64_t)) {
		uint64_t word;
		memcpy(&word, bytes.data + i, sizeof(word));
		state = (state ^ word) * 0x9e3779b97f4a7c15u;
		state ^= state >> 29;
	}
	uint64_t tail = 0;
	for (; i < bytes.size; i++)
		tail = tail << 8 | bytes.data[i];
	return hash_u64(state ^ tail);
}
