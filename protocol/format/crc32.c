#include "protocol/format/crc32.h"

/* tables[k][b] is the remainder of the byte b followed by k zero bytes. */
static uint32_t tables[4][256];

__attribute__((constructor)) static void crc32_init(void)
{
	for (uint32_t byte = 0; byte < 256; byte++) {
		uint32_t crc = byte;
		for (int k = 0; k < 4; k++) {
			for (int bit = 0; bit < 8; bit++)
				crc = crc >> 1 ^ (crc & 1 ? 0xedb88320u : 0);
			tables[k][byte] = crc;
		}
	}
}

uint32_t crc32_update(uint32_t crc, struct bytes bytes)
{
	const uint8_t *in = bytes.data;
	size_t i = 0;
	crc = ~crc;
	for (; i + 4 <= bytes.size; i += 4)
		crc = tables[3][(crc ^ in[i]) & 0xff] ^ tables[2][(crc >> 8 ^ in[i + 1]) & 0xff] ^
		      tables[1][(crc >> 16 ^ in[i + 2]) & 0xff] ^ tables[0][crc >> 24 ^ in[i + 3]];
	for (; i < bytes.size; i++)
		crc = crc >> 8 ^ tables[0][(crc ^ in[i]) & 0xff];
	return ~crc;
}
